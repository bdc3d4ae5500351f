//! The code's verdict on each party, and the model's where the code's is unclear.

use futures::future::join_all;
use serde_json::json;
use tregua_config::{Config, Model};
use tregua_domain::facts::Reading;
use tregua_domain::gate::{self, Category, Source, Verdict};
use tregua_domain::timings::{GATE_ATTEMPTS, GATE_MODEL_TIMEOUT};
use tregua_domain::turn::{Channel, ClassifiedTurn, TurnResult};
use tregua_domain::{Catalogs, DisputeId, PerParty};
use tregua_model::{Client, Error, Prompt, Questionnaire, transcript};

const PROMPT: &str = include_str!("../../../prompts/reply-gate.md");
const QUESTION: &str = "decision";
const REPLY: &str = "reply";
const NO_REPLY: &str = "no_reply";

pub struct Gate {
    catalogs: Catalogs,
    model_gate: Option<ModelGate>,
}

struct ModelGate {
    client: Client,
    prompt: Prompt,
    question: Questionnaire,
}

impl Gate {
    pub fn from_config(config: &Config) -> Result<Gate, tregua_config::Error> {
        let model_gate = config.judge.model.as_ref().map(|model| ModelGate::new(config, model));
        Ok(Gate { catalogs: config.rules.catalogs.clone(), model_gate: model_gate.transpose()? })
    }

    /// A sentence for each part that the operator's `reply-gate.md` lacks.
    pub fn fallbacks(&self) -> &[String] {
        self.model_gate.as_ref().map_or(&[], |model_gate| model_gate.prompt.fallbacks())
    }

    /// `attempt` is from 1. An error asks for another; the last one never fails.
    pub async fn decide(
        &self,
        dispute: DisputeId,
        job: ClassifiedTurn,
        attempt: u32,
    ) -> Result<TurnResult, Error> {
        let ClassifiedTurn { turn, readings, mut provenance } = job;
        let (mut verdicts, mut may_wait) = (PerParty::<Option<Verdict>>::default(), true);
        for channel in &turn.channels {
            let Some(reading) = &readings[channel.party] else { continue };
            verdicts[channel.party] = gate::judge(channel, reading, &self.catalogs);
            may_wait &= !may_hand_off(channel, reading);
        }
        if let Some(model_gate) = self.model_gate.as_ref().filter(|_| may_wait) {
            let spent = turn.model_calls.saturating_add(provenance.model_calls);
            let budget = model_gate.client.model().max_calls_per_dispute.saturating_sub(spent);
            let unclear = turn.channels.iter().filter_map(|channel| {
                let verdict = verdicts[channel.party].clone()?;
                (verdict.category == Category::Unclear).then_some((channel, verdict))
            });
            let ask = async |(channel, verdict): (&Channel, Verdict)| {
                (channel.party, model_gate.replies(dispute, channel, &verdict).await, verdict)
            };
            let asks: Vec<_> = unclear.take(budget as usize).map(ask).collect();
            if !asks.is_empty() {
                provenance.prompts.extend(["+", model_gate.prompt.hash()]);
            }
            for (party, advice, verdict) in join_all(asks).await {
                provenance.model_calls +=
                    u32::from(advice.as_ref().err().is_none_or(Error::was_sent));
                verdicts[party] = Some(advised(verdict, advice, attempt)?);
            }
        }
        Ok(TurnResult { turn: turn.id, readings, verdicts, provenance })
    }
}

impl ModelGate {
    fn new(config: &Config, model: &Model) -> Result<ModelGate, tregua_config::Error> {
        let prompt = Prompt::load(config, "reply-gate.md", PROMPT)?;
        let question =
            Questionnaire::new(&prompt, &[(QUESTION, vec![REPLY.into(), NO_REPLY.into()])])?;
        let brisk = Model {
            timeout: model.timeout.min(GATE_MODEL_TIMEOUT),
            max_retries: 0,
            ..model.clone()
        };
        Ok(ModelGate { client: Client::new(config, &brisk)?, prompt, question })
    }

    async fn replies(
        &self,
        dispute: DisputeId,
        channel: &Channel,
        verdict: &Verdict,
    ) -> Result<bool, Error> {
        let data =
            json!({"signals": verdict.signals.to_string(), "transcript": transcript(channel)});
        let answers = self.client.ask(dispute, &self.question, &data).await?;
        Ok(answers.get(QUESTION).is_some_and(|answer| answer.option == REPLY))
    }
}

/// The reason is in our words: it is stored and shown, and a model's could quote the party.
fn advised(code: Verdict, advice: Result<bool, Error>, attempt: u32) -> Result<Verdict, Error> {
    match advice {
        Ok(reply) => {
            let reason =
                if reply { "the model advises a reply" } else { "the model advises silence" };
            Ok(Verdict { reply, reason: reason.into(), source: Source::Model, ..code })
        }
        // A model that was too slow would be so again, and be paid again.
        Err(cause)
            if cause.is_transient() && cause != Error::Timeout && attempt < GATE_ATTEMPTS =>
        {
            Err(cause)
        }
        Err(cause) => {
            tracing::warn!(%cause, "the code's verdict stands in for the model's");
            Ok(Verdict { source: Source::Fallback, ..code })
        }
    }
}

/// A job does not show what either party stated before. So a new statement about the payment
/// counts, since it may conflict, and so does a missing one once the questioning is over, since
/// an invitation may have rested on it.
fn may_hand_off(channel: &Channel, reading: &Reading) -> bool {
    let states_anew = channel.messages.iter().filter(|message| message.unread).any(|message| {
        reading.buyer_payment.support.contains(&message.id)
            || reading.seller_receipt.support.contains(&message.id)
    });
    reading.wants_human.value
        || reading.fraud_signal.value
        || reading.rejects_path.value
        || reading.dispute_topic.value.is_outside_scope()
        || states_anew
        || (channel.asked.is_none() && !reading.states_payment())
}
