//! What a model may read of a case. It has no key, no id and no file name.

use crate::decisions::findings::{Finding, FindingKind};
use crate::decisions::review::Passage;
use crate::stored::{Case, Message};
use crate::values::{Language, Line, MessageId, Particulars, Party, PerParty, Rules, Words};

/// A model gets the newest messages of a channel, up to this many characters. Each channel has
/// its own share, so that one party cannot crowd out the other.
const CHANNEL_CHARS: usize = 12_000;

/// A model gets this many of the findings in each party's proof, the newest.
const FINDINGS: usize = 10;

/// A message on one line, behind a number and a speaker that its author cannot write.
pub(crate) fn said(message: &Message, text: &Words) -> Passage {
    let to = if message.is_ours() { "assistant to " } else { "" };
    let file = if message.attachment().is_some() { " (with a file)" } else { "" };
    Passage {
        number: Some(message.id.0),
        speaker: Some(format!("{} {to}{}{file}", message.shown_at().clock(), message.party)),
        text: text.one_line().into(),
    }
}

/// The channels of `parties`, in the order written.
pub(super) fn messages(
    case: &Case,
    parties: &[Party],
    upto: MessageId,
    rules: &Rules,
) -> Vec<Passage> {
    let mut spent = PerParty::<usize>::default();
    let mut passages = Vec::new();
    let mut is_partial = false;
    for message in case.conversation().into_iter().rev() {
        if !parties.contains(&message.party) || message.id > upto {
            continue;
        }
        if spent[message.party] >= CHANNEL_CHARS {
            is_partial = true;
            continue;
        }
        let passage = said(message, &message.text.cut(rules.max_message_chars.min(CHANNEL_CHARS)));
        spent[message.party] += passage.text.as_str().chars().count();
        passages.push(passage);
    }
    passages.extend(is_partial.then(|| Passage::plain("Some earlier messages are left out.")));
    passages.reverse();
    passages
}

/// What code found in the proof. Only a brief may have these, since no party is told of a finding.
/// Each has the number of the message with the proof, so a claim that cites it may use its figures.
pub(super) fn findings(case: &Case, upto: MessageId) -> Vec<Passage> {
    let all = case.findings();
    let newest = |party| {
        let own = all.iter().filter(move |it| it.party == party && it.message <= upto);
        own.clone().skip(own.count().saturating_sub(FINDINGS))
    };
    Party::BOTH.into_iter().flat_map(newest).map(found).collect()
}

/// The solver's wording, without the other dispute's id.
fn found(finding: &Finding) -> Passage {
    let mut text = finding.describe(&Language::from("en"));
    if let FindingKind::FileReused(other) | FindingKind::ReferenceReused(other) = finding.kind {
        text = text.replace(&other.to_string(), "[id]");
    }
    let speaker = format!("code's check of the {}'s proof", finding.party);
    Passage { number: Some(finding.message.0), speaker: Some(speaker), text: text.into() }
}

pub(crate) fn marking(marked_paid: bool) -> &'static str {
    match marked_paid {
        true => "Before the dispute, the buyer marked it paid (fiat-sent).",
        false => "Before the dispute, the buyer had not marked it paid.",
    }
}

/// What the node says of the trade.
pub(super) fn trade(case: &Case) -> Vec<Passage> {
    let Some(order) = case.order() else { return Vec::new() };
    let facts = [
        Some(format!("The order is {}.", order.terms())),
        case.initiator.map(|party| format!("The {party} opened the dispute.")),
        order.was_marked_paid().map(|marked| marking(marked).into()),
    ];
    let method = Passage {
        number: None,
        speaker: Some("payment method, as a trader wrote it".into()),
        text: order.payment_method.cut(120).one_line().into(),
    };
    facts.into_iter().flatten().map(Passage::plain).chain([method]).collect()
}

pub(super) fn standard_question(
    case: &Case,
    line: Line,
    language: &Language,
    rules: &Rules,
) -> String {
    let render =
        |order| rules.catalogs.render_for(order, language, &[line], &Particulars::default());
    case.order().map(render).unwrap_or_default()
}
