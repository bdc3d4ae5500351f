//! What can happen to a dispute. Every choice of a run is in its story, so that it can be shrunk:
//! lists get shorter, and each choice moves towards the first that is listed here.

use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;
use tregua_domain::{Party, PerParty};

use crate::meaning::Means;
use crate::phrases::{File, Say};

#[derive(Debug, Clone)]
pub(crate) struct Story {
    pub(crate) quirks: Vec<Quirk>,
    pub(crate) traders: PerParty<Character>,
    pub(crate) scenes: Vec<Scene>,
}

/// A setting that is not the default, or an oddity of this trade.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Quirk {
    Drafts(Model),
    ThirdSolver,
    NoInvitations,
    NoMediation,
    HandoffGrace,
    OneRound,
    Digests,
    EscrowMinutes(Option<u64>),
    /// The node is this many seconds late with its "dispute opened" notices.
    NoticesLate(u64),
    NodeClockMillis(i64),
    SenderClockMillis(i64),
}

/// The model behind the writer.
#[derive(Debug, Clone, Copy)]
pub(crate) enum Model {
    Sound,
    /// It tells people what to do with the funds.
    Rogue,
    Failing,
}

#[derive(Debug, Clone)]
pub(crate) struct Character {
    /// What they say of the payment when asked. With none, they answer nothing.
    pub(crate) stance: Option<Say>,
    pub(crate) language: &'static str,
    pub(crate) clock_millis: i64,
    /// How they take their first questions. They answer the rest plainly.
    pub(crate) replies: Vec<Reply>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Reply {
    pub(crate) after_millis: u64,
    /// What they say in place of a plain answer.
    pub(crate) instead: Option<Say>,
    /// What the classifier takes it for, wrongly.
    pub(crate) misread: Option<Means>,
    /// A second message, this many milliseconds after the first.
    pub(crate) then: Option<(u64, Say)>,
}

#[derive(Debug, Clone)]
pub(crate) struct Scene {
    pub(crate) cue: Cue,
    pub(crate) after_millis: u64,
    pub(crate) act: Act,
}

/// The moments that scenes are timed from, since most faults matter only close to one.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Cue {
    Opened,
    TakeSent,
    Greeted,
    ClosedQuestion,
    Invited,
    HandedOff,
    /// The dispute has ended, or a solver has taken it.
    Closed,
}

#[derive(Debug, Clone, Copy)]
pub(crate) enum Act {
    Writes(Party, Say),
    Floods(Party),
    SolverTakes,
    SellerReleases,
    BothCancel,
    SolverSettles,
    NodeReopens,
    SolverAsksForTheBrief,
    SolverCorrectsAFact,
    Down {
        part: Part,
        secs: u64,
    },
    /// The role dies in the middle of a piece of work, once it has done `after` more.
    Crashes {
        part: Part,
        after: u8,
        secs: u64,
    },
    /// NATS or the relays lose, double, delay and reorder messages, as `dice` decide.
    Flaky {
        part: Part,
        secs: u64,
        dice: u64,
    },
    NatsIsWiped,
    NodeRefusesTregua {
        secs: u64,
    },
    WorkerGivesUp,
    /// The database goes back to a backup, or is empty if the case has had fewer steps.
    Restored {
        steps_lost: usize,
    },
    SolverIsRemoved,
    /// The connections to the relays die, and for this long nobody notices.
    SocketsDie {
        secs: u64,
    },
    MachineSleeps {
        secs: u64,
    },
    /// The machine's clock jumps `ahead` seconds, and after `secs` goes back.
    ClockErrs {
        ahead: u64,
        secs: u64,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Part {
    Ingest,
    Session,
    Sender,
    Classifier,
    Gate,
    Writer,
    Reader,
    Nats,
    /// Tregua's connections to them. The others still reach them.
    Relays,
    Node,
}

impl Part {
    pub(crate) const ROLES: [Part; 7] = {
        use Part::*;
        [Ingest, Session, Sender, Classifier, Gate, Writer, Reader]
    };
}

pub(crate) fn stories() -> impl Strategy<Value = Story> {
    use Say::*;
    let buyer = character(&[Paid, Paid, PaidWithReference, PaidWithReference, NotYet, WillNotPay]);
    let seller = character(&[
        Received,
        Received,
        Received,
        Received,
        NotReceived,
        NotReceived,
        Hearsay,
        Short,
    ]);
    (vec(scene(), 0..14), vec(quirk(), 0..4), buyer, seller).prop_map(
        |(scenes, quirks, buyer, seller)| Story {
            quirks,
            traders: PerParty { buyer, seller },
            scenes,
        },
    )
}

fn quirk() -> impl Strategy<Value = Quirk> {
    use Quirk::*;
    select(vec![
        Drafts(Model::Sound),
        Drafts(Model::Sound),
        Drafts(Model::Rogue),
        Drafts(Model::Rogue),
        Drafts(Model::Failing),
        ThirdSolver,
        ThirdSolver,
        NoInvitations,
        NoMediation,
        HandoffGrace,
        OneRound,
        Digests,
        EscrowMinutes(None),
        EscrowMinutes(Some(153)),
        NoticesLate(8),
        NodeClockMillis(-3500),
        NodeClockMillis(3500),
        SenderClockMillis(-4000),
        SenderClockMillis(4000),
    ])
}

fn character(stances: &'static [Say]) -> impl Strategy<Value = Character> {
    let language = select(&["en", "es", "es", "es", "pt", "it"][..]);
    let clock = select(&[0, 0, 0, 700, -2000, 45_000, -45_000][..]);
    (vec(reply(), 0..5), weighted(0.92, select(stances)), language, clock).prop_map(
        |(replies, stance, language, clock_millis)| Character {
            stance,
            language,
            clock_millis,
            replies,
        },
    )
}

fn reply() -> impl Strategy<Value = Reply> {
    use Means::*;
    let after = select(&[0, 0, 0, 400, 15_000, 40_000, 290_000, 320_000][..]);
    let misread = select(&[Received, Received, NotPaid, NotPaid, Paid, NotReceived, Unsure][..]);
    let then = (select(&[3000, 200, 19_000, 20_300, 21_000][..]), say());
    (after, weighted(0.25, say()), weighted(0.15, misread), weighted(0.3, then)).prop_map(
        |(after_millis, instead, misread, then)| Reply { after_millis, instead, misread, then },
    )
}

fn say() -> impl Strategy<Value = Say> {
    use Say::*;
    let files = [File::Fits, File::OtherAmount, File::Pending, File::Old, File::Reused];
    let files = [&files[..], &[File::Unreadable, File::NeverRead, File::Gone]].concat();
    prop_oneof![
        4 => select(&[Thanks, Yes, Yes, No, Retraction, Retraction, Hearsay, HowLong, Hello][..]),
        3 => select(&[Paid, NotYet, Received, NotReceived, Unclear, ChatKey, OtherLanguage][..]),
        2 => select(&[Person, Person, Fraud, Fraud, Objects, Short, Late, UrgedToCancel][..]),
        2 => select(&[4, 4, 3, 2, 1, 0][..]).prop_map(Number),
        4 => select(files).prop_map(Sends),
    ]
}

fn scene() -> impl Strategy<Value = Scene> {
    use Cue::*;
    let cues = [Opened, Opened, TakeSent, Greeted, Greeted, ClosedQuestion, Invited, HandedOff];
    let after = [0, 30, 150, 1000, 2500, 12_000, 22_000, 23_100, 60_000, 301_000, 900_000];
    let cue = select([&cues[..], &[HandedOff, Closed, Closed]].concat());
    (act(), cue, select(after.to_vec())).prop_map(|(act, cue, after_millis)| Scene {
        cue,
        after_millis,
        act,
    })
}

fn act() -> impl Strategy<Value = Act> {
    use Act::*;
    let (party, secs) = (|| select(&Party::BOTH[..]), || select(&[2, 12, 45, 130, 700][..]));
    let parts = [&Part::ROLES[..], &[Part::Nats, Part::Relays, Part::Relays, Part::Node]].concat();
    let crashing = [&Part::ROLES[..], &[Part::Session, Part::Sender, Part::Sender]].concat();
    let flaky = (select(&[Part::Nats, Part::Relays][..]), secs(), any::<u64>().no_shrink());
    prop_oneof![
        14 => (party(), say()).prop_map(|(party, say)| Writes(party, say)),
        1 => party().prop_map(Floods),
        4 => select(&[SolverTakes, SolverTakes, SolverTakes, SellerReleases, BothCancel, SolverSettles][..]),
        5 => select(&[NodeReopens, NodeReopens, SolverAsksForTheBrief, SolverCorrectsAFact][..]),
        7 => (select(parts), secs()).prop_map(|(part, secs)| Down { part, secs }),
        5 => (select(crashing), 0..8u8, secs()).prop_map(|(part, after, secs)| Crashes { part, after, secs }),
        8 => flaky.prop_map(|(part, secs, dice)| Flaky { part, secs, dice }),
        4 => select(&[
            NatsIsWiped,
            NatsIsWiped,
            WorkerGivesUp,
            NodeRefusesTregua { secs: 400 },
            NodeRefusesTregua { secs: 90_000 },
        ][..]),
        2 => select(&[1000, 1000, 3, 8, 15, 25][..]).prop_map(|steps_lost| Restored { steps_lost }),
        6 => select(&[
            SolverIsRemoved,
            SolverIsRemoved,
            SocketsDie { secs: 45 },
            SocketsDie { secs: 700 },
            MachineSleeps { secs: 400 },
            MachineSleeps { secs: 7200 },
            ClockErrs { ahead: 30, secs: 25 },
            ClockErrs { ahead: 200, secs: 5 },
            ClockErrs { ahead: 200, secs: 25 },
            ClockErrs { ahead: 200, secs: 130 },
        ][..]),
    ]
}
