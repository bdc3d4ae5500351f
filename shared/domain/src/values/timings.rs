//! Every fixed wait of the core, and those that two roles must agree on. The waits that an operator
//! can set are in [`Rules`](crate::Rules).

use std::time::Duration;

// The escrow

/// Mediation ends this long before the escrow does, to leave a human the time to act.
pub const ESCROW_MARGIN: Duration = Duration::from_mins(150);

/// How long an escrow is taken to last from the opening of a dispute, when the node has not said.
pub const ASSUMED_ESCROW: Duration = Duration::from_hours(22);

/// No node's escrow is shorter, so nobody need ask whether a younger dispute has lapsed.
pub(crate) const SHORTEST_ESCROW: Duration = Duration::from_hours(1);

/// How long solvers are chased after the escrow has lapsed, and a message to one is retried.
pub const ABANDON_AFTER: Duration = Duration::from_hours(7 * 24);

/// Between reminders once the escrow has lapsed, when nothing is urgent any more.
pub(crate) const LAPSED_REMINDER: Duration = Duration::from_hours(24);

/// The most between two reminders while the escrow lasts. Mostrix offers a dispute for takeover only
/// if it has had a message on it in the last 12 hours.
pub(crate) const LONGEST_REMINDER: Duration = Duration::from_hours(8);

/// However far they have backed off, the solvers are reminded this long before the escrow's end.
pub(crate) const LAST_CALLS: [Duration; 2] = [Duration::from_hours(2), Duration::from_mins(30)];

// Clocks

/// A clock that goes back by no more than this is waited for.
pub const CLOCK_SLACK: Duration = Duration::from_secs(5);

/// A clock that shows a time this long before the node opened a dispute has lost the date, as after
/// a start with no battery. No case follows it there.
pub(crate) const LOST_CLOCK: Duration = Duration::from_hours(24);

/// How far ahead a message is dated at most, to follow the last of its channel. A party's app drops
/// one that is a minute ahead, and relays refuse one that is 15 minutes ahead.
pub(crate) const MOST_AHEAD_FOR_A_PARTY: Duration = Duration::from_secs(50);
pub(crate) const MOST_AHEAD_FOR_A_SOLVER: Duration = Duration::from_mins(5);

// Outages

/// Between two attempts to read the parties' channels, while a timer waits for that.
pub(crate) const FIRST_RECHECK: Duration = Duration::from_secs(1);
pub(crate) const LONGEST_RECHECK: Duration = Duration::from_secs(30);

/// How long the handoff at the escrow's end waits for the relays.
pub(crate) const LAST_CHANCE: Duration = Duration::from_mins(1);

// Proof

/// How long a handoff waits for the buyer's proof, if `response_timeout` is no shorter.
pub(crate) const PROOF_WAIT: Duration = Duration::from_mins(5);

/// How long after its arrival a file is kept from the solvers, so that its reading can go with it.
/// There may be no reader at all.
pub(crate) const READING_WAIT: Duration = Duration::from_secs(15);

/// A file's reading and its matches in other disputes come apart. Those this close make one update.
pub(crate) const UPDATE_WAIT: Duration = Duration::from_secs(2);

// Jobs

/// How long a sender or ingest has to report on a job before session issues another.
pub const JOB_TIMEOUT: Duration = Duration::from_secs(20);

/// How long a sender rides out a relay's rate limit. It must report within [`JOB_TIMEOUT`].
pub const RATE_LIMIT_WAIT: Duration = Duration::from_secs(15);

/// How long the answer to a question between two roles is true. An older one is not acted on.
pub const ASK_TIMEOUT: Duration = Duration::from_secs(5);

/// How long an answer waits for a relay to show a channel afresh. Ingest must answer within [`ASK_TIMEOUT`].
pub const REREAD_WAIT: Duration = Duration::from_secs(3);

/// How long the classifier and the reply gate have for a turn, unless an outside model may still be
/// at work on it. It doubles with each attempt.
pub(crate) const TURN_TIMEOUT: Duration = Duration::from_secs(30);

/// While a model may still be at work on an overdue job, how often to see whether the job is lost.
pub(crate) const QUEUE_RECHECK: Duration = Duration::from_secs(5);

/// Once a turn's attempts have taken this long, the classifier is taken to be down, unless one call
/// to its model may take longer.
pub(crate) const TURN_PATIENCE: Duration = Duration::from_secs(450);

/// How often a classifier with no fallback tries a turn. The queue spreads these over some eight
/// seconds: longer than the client rests a failing model.
pub const CLASSIFIER_ATTEMPTS: u32 = 6;

/// The reply gate's model only advises, while a party waits. Each attempt may wait this long for a
/// slot and as long for the answer, and all of them fit in a turn's own time.
pub const GATE_MODEL_TIMEOUT: Duration = Duration::from_secs(5);
pub const GATE_ATTEMPTS: u32 = 2;
const _: () = assert!(
    GATE_MODEL_TIMEOUT.saturating_mul(2 * GATE_ATTEMPTS).as_secs() < TURN_TIMEOUT.as_secs()
);

/// How long a model's brief may take in all, and one call for it, unless the model may still be at
/// work. The solvers have code's brief.
pub(crate) const BRIEF_DEADLINE: Duration = Duration::from_mins(10);
pub(crate) const BRIEF_JOB_TIMEOUT: Duration = Duration::from_secs(150);

/// The same for a drafted question, for which a party is waiting. So no setting moves its deadline.
pub(crate) const QUESTION_DEADLINE: Duration = Duration::from_secs(90);
pub(crate) const QUESTION_JOB_TIMEOUT: Duration = Duration::from_secs(45);

/// The most that jitter takes off a back-off of the core's. It keeps the cases that one outage hit
/// from all trying again in the same instant, and leaves each wait as the manual gives it.
pub(crate) const MOST_JITTER: Duration = Duration::from_millis(900);

// Messages

/// How long a sender waits for a relay to accept an event.
pub const PUBLISH_TIMEOUT: Duration = Duration::from_secs(10);

/// How long after its permit a message may still land. The sender has given up by then, but a slow
/// relay may have the event waiting.
pub(crate) const LANDS_WITHIN: Duration = Duration::from_secs(30);

/// The back-off of a message that no relay accepted. Most such faults pass in seconds.
pub(crate) const FIRST_RESEND: Duration = Duration::from_secs(1);
pub(crate) const LONGEST_RESEND: Duration = Duration::from_secs(30);

/// A message to a solver is retried for days; once it is this old, only this often.
pub(crate) const SLOW_RESEND: Duration = Duration::from_mins(10);

/// The least time between two status lines to a party. After the first few it doubles each time,
/// so that a loop with a slow bot dies out.
pub(crate) const STATUS_INTERVAL: Duration = Duration::from_mins(2);
pub(crate) const LONGEST_STATUS_INTERVAL: Duration = Duration::from_hours(1);

/// The reply gate judges a conversation's pace by this much of it.
pub(crate) const PACE_WINDOW: Duration = Duration::from_secs(60);

/// The reply gate caps our messages to a party within this time, so that a bot cannot start a loop.
pub(crate) const CAP_WINDOW: Duration = Duration::from_mins(10);

/// The node drops a request that is dated ten seconds ago, so no trader's clock is this far behind.
pub(crate) const SLOWEST_CLOCK: Duration = Duration::from_mins(15);

/// How long the parties are still heard after the end or a takeover. The mobile app stays on our
/// channel until it is restarted, so what they write then would otherwise reach nobody.
pub(crate) const HEARD_AFTER_CLOSE: Duration = Duration::from_hours(24);

// Takes

/// The node drops a request that is older, so no answer comes later than this.
pub const NODE_REQUEST_LIFE: Duration = Duration::from_secs(10);

/// How far from its answer a take's revision may be dated. Seven seconds have been seen.
pub const REVISION_WINDOW: Duration = Duration::from_secs(10);

/// The node dates each revision of a dispute at least this long after the last.
pub(crate) const REVISION_STEP: Duration = Duration::from_secs(1);

/// Each take notifies both parties, so one that keeps failing is sent no more often than this.
pub(crate) const LONGEST_RETAKE: Duration = Duration::from_mins(5);

/// How long a take may wait for a sender before the solvers hear that mediation has not started.
pub(crate) const TAKE_QUEUE_WAIT: Duration = Duration::from_mins(2);

/// However old a dispute is when we see it, the take gets this long.
pub(crate) const LEAST_OPENING: Duration = Duration::from_mins(10);

/// The most that a burst adds to `take_delay`: enough for 30 disputes. Past it, the take before the
/// reminder has to repair what an early take broke.
pub(crate) const LONGEST_BURST: Duration = Duration::from_secs(15);

/// How long a reminder waits for the take that should give its reader a text box.
pub(crate) const RENEWAL_WAIT: Duration = Duration::from_mins(1);

/// A case whose records are lost waits this long at most for the parties' messages, and asks this
/// often whether they have been read.
pub(crate) const LONGEST_RECOVERY: Duration = Duration::from_mins(2);
pub(crate) const RECOVERY_LOOK: Duration = Duration::from_secs(2);
