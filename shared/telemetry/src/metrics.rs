//! Every metric that the process counts, and the page that Prometheus reads.
//!
//! A label's values come from an enum or from the config, never from a dispute or a relay.

use std::fmt;
use std::sync::LazyLock;
use std::time::Duration;

use prometheus_client::encoding::prometheus_text;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::Histogram;
use prometheus_client::registry::{Metric, Registry};
use strum::IntoEnumIterator;
use tregua_domain::{Holder, Reason, Status};

const PREFIX: &str = "tregua";

/// The `outcome` of [`job_parked`].
const PARKED: &str = "parked";

/// In seconds: from one database write to a slow model.
const BUCKETS: [f64; 14] =
    [0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1.0, 2.5, 5.0, 10.0, 30.0, 60.0, 300.0];

static METRICS: LazyLock<Metrics> = LazyLock::new(Metrics::new);

#[derive(Debug, Clone, Copy, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "snake_case")]
pub enum JobOutcome {
    Done,
    Retried,
    GivenUp,
}

/// How an alert left the outbox.
#[derive(Debug, Clone, Copy, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "snake_case")]
#[non_exhaustive]
pub enum AlertOutcome {
    Delivered,
    /// The dispute moved on before it could be sent.
    Outdated,
    Expired,
}

/// One reading of the metrics: what the process has counted, and levels measured just now.
pub struct Scrape(Registry);

/// Starts the queue's counters at zero, so that Prometheus sees the first job as an increase.
pub fn working_on(queue: &str) {
    for outcome in JobOutcome::iter().map(|it| it.to_string()).chain([PARKED.into()]) {
        drop(METRICS.jobs.get_or_create(&[label("queue", queue), label("outcome", outcome)]));
    }
}

pub fn job_waited(queue: &str, wait: Duration) {
    METRICS.queue_wait.get_or_create(&[label("queue", queue)]).observe(wait.as_secs_f64());
}

pub fn job_ended(queue: &str, outcome: JobOutcome, took: Duration) {
    METRICS.jobs.get_or_create(&[label("queue", queue), label("outcome", outcome)]).inc();
    METRICS.job_duration.get_or_create(&[label("queue", queue)]).observe(took.as_secs_f64());
}

/// The worker has left the job to a newer release.
pub fn job_parked(queue: &str) {
    METRICS.jobs.get_or_create(&[label("queue", queue), label("outcome", PARKED)]).inc();
}

pub fn dispute_opened() {
    METRICS.opened.inc();
}

pub fn first_contact(since_opening: Duration) {
    METRICS.first_contact.observe(since_opening.as_secs_f64());
}

pub fn invited() {
    METRICS.invitations.inc();
}

pub fn handed_off(reason: Reason) {
    METRICS.handoffs.get_or_create(&[label("reason", reason)]).inc();
}

pub fn dispute_resolved(status: Status, holder: Option<Holder>) {
    METRICS.resolved.get_or_create(&resolution(status, holder)).inc();
}

pub fn version_conflict() {
    METRICS.conflicts.inc();
}

pub fn model_called(model: impl fmt::Display, answered: bool, took: Duration) {
    let labels = [label("model", model), label("outcome", if answered { "ok" } else { "error" })];
    METRICS.model_calls.get_or_create(&labels).observe(took.as_secs_f64());
}

/// `direction` is `input` or `output`.
pub fn model_used_tokens(model: impl fmt::Display, direction: &'static str, tokens: u64) {
    let labels = [label("model", model), label("direction", direction)];
    METRICS.tokens.get_or_create(&labels).inc_by(tokens);
}

/// `host` is that of a configured relay. Those that the node announces are counted together.
pub fn relay_failed(host: Option<impl fmt::Display>) {
    let relay = host.map_or_else(|| "announced".into(), |host| host.to_string());
    METRICS.relay_failures.get_or_create(&[("relay", relay)]).inc();
}

/// Starts these channels' counters at zero, and forgets the levels of any other.
pub fn alerting_on<'a>(channels: impl Iterator<Item = &'a str>) {
    METRICS.alert_channels_up.clear();
    METRICS.alerts_waiting.clear();
    for channel in channels {
        for outcome in AlertOutcome::iter() {
            let labels = [label("channel", channel), label("outcome", outcome)];
            drop(METRICS.alerts.get_or_create(&labels));
        }
    }
}

pub fn alert_channel(channel: &str, is_up: bool, waiting: i64) {
    let labels = [label("channel", channel)];
    METRICS.alert_channels_up.get_or_create(&labels).set(is_up.into());
    METRICS.alerts_waiting.get_or_create(&labels).set(waiting);
}

pub fn alert_ended(channel: &str, outcome: AlertOutcome) {
    METRICS.alerts.get_or_create(&[label("channel", channel), label("outcome", outcome)]).inc();
}

pub fn alert_failed() {
    METRICS.alert_failures.inc();
}

pub(crate) fn trace_export_failed() {
    METRICS.export_failures.inc();
}

impl Scrape {
    pub const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";

    pub fn level(&mut self, name: &str, help: &str, value: i64) {
        add(&mut self.0, name, help, <Gauge>::default()).set(value);
    }

    /// One level for each value of the label `key`.
    pub fn levels(
        &mut self,
        name: &str,
        help: &str,
        key: &'static str,
        values: impl IntoIterator<Item = (impl fmt::Display, i64)>,
    ) {
        let levels = add(&mut self.0, name, help, Family::<Labels<1>, Gauge>::default());
        for (of, value) in values {
            levels.get_or_create(&[label(key, of)]).set(value);
        }
    }
}

impl Default for Scrape {
    fn default() -> Scrape {
        Scrape(Registry::with_prefix(PREFIX))
    }
}

impl fmt::Display for Scrape {
    fn fmt(&self, page: &mut fmt::Formatter<'_>) -> fmt::Result {
        prometheus_text::encode(page, &METRICS.registry)?;
        prometheus_text::encode(page, &self.0)
    }
}

type Labels<const N: usize> = [(&'static str, String); N];
type Counters<const N: usize> = Family<Labels<N>, Counter>;
type Timings<const N: usize> = Family<Labels<N>, Histogram>;

struct Metrics {
    jobs: Counters<2>,
    job_duration: Timings<1>,
    queue_wait: Timings<1>,
    opened: Counter,
    first_contact: Histogram,
    invitations: Counter,
    handoffs: Counters<1>,
    resolved: Counters<2>,
    conflicts: Counter,
    model_calls: Timings<2>,
    tokens: Counters<2>,
    relay_failures: Counters<1>,
    alerts: Counters<2>,
    alert_failures: Counter,
    alert_channels_up: Family<Labels<1>, Gauge>,
    alerts_waiting: Family<Labels<1>, Gauge>,
    export_failures: Counter,
    registry: Registry,
}

impl Metrics {
    fn new() -> Metrics {
        let mut registry = Registry::with_prefix(PREFIX);
        let to = &mut registry;
        let metrics = Metrics {
            jobs: counter(to, "jobs", "Deliveries of queued messages that a worker has handled"),
            job_duration: timings(to, "job_duration_seconds", "Time that a worker took"),
            queue_wait: timings(to, "queue_wait_seconds", "Time from queueing to first delivery"),
            opened: counter(to, "disputes_opened", "Open disputes seen, and disputes reopened"),
            first_contact: add(
                to,
                "first_contact_seconds",
                "Time from a dispute's opening until a relay has our first message to a party",
                Histogram::new(BUCKETS),
            ),
            invitations: counter(to, "invitations", "Invitations to the parties to settle it"),
            handoffs: counter(to, "handoffs", "Cases handed to a human"),
            resolved: counter(to, "disputes_resolved", "Disputes that ended, and who held them"),
            conflicts: counter(to, "version_conflicts", "Steps that lost a race and ran again"),
            model_calls: timings(to, "model_call_seconds", "A model call's time, with retries"),
            tokens: counter(to, "model_tokens", "Tokens that the model's provider reported"),
            relay_failures: counter(to, "relay_failures", "Relay connections lost or refused"),
            alerts: counter(to, "alerts", "Phone alerts that have left the outbox"),
            alert_failures: counter(to, "alert_failures", "Failed attempts to send a phone alert"),
            alert_channels_up: add(
                to,
                "alert_channel_up",
                "0 if the last attempt to send an alert to the channel failed",
                Family::default(),
            ),
            alerts_waiting: add(
                to,
                "alerts_waiting",
                "Phone alerts not yet sent",
                Family::default(),
            ),
            export_failures: counter(to, "trace_export_failures", "Batches of spans dropped"),
            registry,
        };
        // These are rare, and Prometheus cannot see an increase in a series' first sample.
        for reason in Reason::iter() {
            drop(metrics.handoffs.get_or_create(&[label("reason", reason)]));
        }
        for status in Status::iter().filter(|status| status.is_ended()) {
            for holder in [None, Some(Holder::Tregua), Some(Holder::Human)] {
                drop(metrics.resolved.get_or_create(&resolution(status, holder)));
            }
        }
        metrics
    }
}

fn counter<M: Metric + Clone + Default>(registry: &mut Registry, name: &str, help: &str) -> M {
    add(registry, name, help, M::default())
}

fn timings<const N: usize>(registry: &mut Registry, name: &str, help: &str) -> Timings<N> {
    add(registry, name, help, Timings::<N>::new_with_constructor(|| Histogram::new(BUCKETS)))
}

fn add<M: Metric + Clone>(registry: &mut Registry, name: &str, help: &str, metric: M) -> M {
    registry.register(name, help, metric.clone());
    metric
}

fn resolution(status: Status, holder: Option<Holder>) -> Labels<2> {
    let holder = holder.map_or_else(|| "nobody".into(), |holder| holder.to_string());
    [label("status", status), ("holder", holder)]
}

fn label(key: &'static str, value: impl fmt::Display) -> (&'static str, String) {
    (key, value.to_string())
}
