//! An outside model's reading of one party, checked against the built-in classifier's.

use serde_json::json;

use tregua_config::{Config, Model};
use tregua_domain::facts::{BuyerPayment, FACTS, Fact, FactRow, Reading, SellerReceipt};
use tregua_domain::turn::Channel;
use tregua_domain::{DisputeId, MessageId, Party, PerParty};
use tregua_model::{Answers, Client, Prompt, Questionnaire, transcript};

use crate::builtin::is_foreign;
use crate::classifier::{Unavailable, thresholded};

const PROMPT: &str = include_str!("../../../prompts/classify.md");

pub(crate) struct ModelClassifier {
    client: Client,
    prompt: Prompt,
    questions: PerParty<Questionnaire>,
}

impl ModelClassifier {
    pub(crate) fn new(
        config: &Config,
        model: &Model,
    ) -> Result<ModelClassifier, tregua_config::Error> {
        let prompt = Prompt::load(config, "classify.md", PROMPT)?;
        let [buyer, seller] = Party::BOTH.map(|party| Questionnaire::new(&prompt, &wanted(party)));
        let questions = PerParty { buyer: buyer?, seller: seller? };
        Ok(ModelClassifier { client: Client::new(config, model)?, prompt, questions })
    }

    pub(crate) fn model(&self) -> &Model {
        self.client.model()
    }

    pub(crate) fn fallbacks(&self) -> &[String] {
        self.prompt.fallbacks()
    }

    pub(crate) fn hash(&self) -> &str {
        self.prompt.hash()
    }

    /// `builtin` has its thresholds applied. `spent` is how many calls the dispute has cost.
    pub(crate) async fn read(
        &self,
        dispute: DisputeId,
        channel: &Channel,
        builtin: &Reading,
        spent: u32,
    ) -> Result<Reading, Unavailable> {
        if spent >= self.model().max_calls_per_dispute {
            return Err(Unavailable::BudgetSpent);
        }
        let data = json!({"party": channel.party, "transcript": transcript(channel)});
        let answers = self.client.ask(dispute, &self.questions[channel.party], &data).await?;
        let said = Said { answers, channel, builtin };
        let mut reading = thresholded(said.reading(), channel, &self.model().thresholds);
        said.corroborate(&mut reading);
        if builtin.wants_human.value && !reading.wants_human.value {
            reading.wants_human = builtin.wants_human.clone();
        }
        Ok(reading)
    }
}

/// What the model and the built-in classifier said of one channel.
struct Said<'a> {
    answers: Answers,
    channel: &'a Channel,
    builtin: &'a Reading,
}

impl Said<'_> {
    fn reading(&self) -> Reading {
        let mut reading = Reading::default();
        for row in FACTS {
            let Some(answer) = self.answers.get(row.key) else { continue };
            row.set(&mut reading, Fact::new(answer.option.clone(), answer.confidence, Vec::new()));
            if row.is_stated(&reading) {
                let fact = row.get(&reading);
                row.set(&mut reading, Fact { support: self.support(row, &fact.value), ..fact });
            }
        }
        reading
    }

    /// A fact that cites no message rests on the built-in classifier's, else on the unread ones.
    fn support(&self, row: &FactRow, value: &str) -> Vec<MessageId> {
        let builtin = row.get(self.builtin);
        let unread = self.channel.messages.iter().filter(|message| message.unread);
        match self.cited(row.key) {
            Some(message) => vec![message],
            None if value == builtin.value => builtin.support,
            None => unread.map(|message| message.id).collect(),
        }
    }

    /// The message that the model names, if the party wrote it.
    fn cited(&self, name: &str) -> Option<MessageId> {
        let cited = self.answers.get(name)?.message;
        cited.filter(|&id| self.channel.answers().any(|(_, message)| message.id == id))
    }

    /// Two statements lead to an invitation, and a model's word alone is not enough for either.
    fn corroborate(&self, reading: &mut Reading) {
        let builtin = self.builtin;
        let agrees = builtin.payment() == reading.payment();
        let (name, support, builtins) = match reading.payment() {
            (_, SellerReceipt::SaysReceived) => (
                "seller_receipt",
                &mut reading.seller_receipt.support,
                &builtin.seller_receipt.support,
            ),
            (BuyerPayment::SaysNotSent, _) => (
                "buyer_payment",
                &mut reading.buyer_payment.support,
                &builtin.buyer_payment.support,
            ),
            _ => return,
        };
        let cannot_read = is_foreign(&builtin.language.value) && !builtin.states_payment();
        if agrees {
            support.retain(|message| builtins.contains(message));
        } else {
            *support = self.cited(name).filter(|_| cannot_read).into_iter().collect();
        }
        reading.can_guide &= !support.is_empty() && !builtin.fraud_signal.value;
    }
}

/// A party is never asked about what only the other can state.
fn wanted(party: Party) -> Vec<(&'static str, Vec<String>)> {
    let own = FACTS.iter().filter(|row| row.name(party).is_some());
    own.map(|row| (row.key, row.options())).collect()
}
