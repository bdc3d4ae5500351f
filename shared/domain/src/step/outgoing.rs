//! Putting a message in a case's queue. The Serbero importer does it too, with no step.

use crate::stored::{Audit, Case, Delivery, Purpose, Recipient};
use crate::values::{DeliveryId, Line, Particulars, Party, Rules, Time, Words};
use crate::wording::notice::{Medium, Notice, Reader, Rendered};

impl Case {
    /// Queues `notice` for each recipient, and returns the audit entries that say so. A reminder is
    /// left out for one whose last reminder is still waiting.
    pub fn queue_notice(
        &mut self,
        recipients: impl IntoIterator<Item = Recipient>,
        notice: &Notice,
        now: Time,
        rules: &Rules,
    ) -> Vec<Audit> {
        let purpose = if notice.is_reminder() { Purpose::Chase } else { Purpose::Notice };
        let (mut audit, mut rendered) = (Vec::new(), None::<(Reader, Vec<Rendered>)>);
        let (recipients, first) = (Vec::from_iter(recipients), self.deliveries.len());
        for &to in &recipients {
            let is_reminded = |sent: &Delivery| sent.to == to && sent.purpose == Purpose::Chase;
            if notice.is_reminder() && self.deliveries.iter().any(is_reminded) {
                continue;
            }
            let reader = Reader::of(to, rules);
            let brief = notice.is_brief() && reader.medium == Medium::DirectMessage;
            rendered.take_if(|(last, _)| *last != reader);
            let render = || (reader.clone(), notice.render(self, rules, now, &reader));
            for Rendered { subject, text } in rendered.get_or_insert_with(render).1.clone() {
                let delivery = self.queue(to, text, purpose.clone(), now);
                audit.push(Audit::Told { delivery, to, subject, brief });
            }
        }
        for delivery in &mut self.deliveries[first..] {
            delivery.addressees = recipients.iter().map(|to| to.key()).collect();
        }
        audit
    }

    /// Queues catalog `lines` for `party`. There is no audit entry if the node has not named them.
    pub fn queue_lines(
        &mut self,
        party: Party,
        lines: &[Line],
        now: Time,
        rules: &Rules,
    ) -> Option<Audit> {
        self.queue_speech(party, Speech { lines, time: now, wording: None }, now, rules)
    }

    /// Code owns the greeting: it opens a party's first message, whatever that is, and no other.
    pub(super) fn queue_speech(
        &mut self,
        party: Party,
        speech: Speech,
        now: Time,
        rules: &Rules,
    ) -> Option<Audit> {
        let session = self.session.as_mut()?;
        let (order, side) = (session.order.as_ref()?, &mut session.sides[party]);
        let greeting = (!std::mem::replace(&mut side.greeted, true)).then_some(Line::Greeting);
        let lines: Vec<Line> = greeting.into_iter().chain(speech.lines.iter().copied()).collect();
        if lines.iter().any(|line| line.ends_questioning()) {
            (side.statuses, side.status_at) = (0, Some(now));
        }
        let particulars =
            Particulars { now, time: speech.time, retention: rules.retention.unwrap_or_default() };
        let text = match speech.wording.filter(|_| greeting.is_none()) {
            Some(wording) => wording.to_owned(),
            None => rules.catalogs.render_for(order, &side.language, &lines, &particulars),
        };
        let to = Recipient::Party { party, key: order.trade_keys[party] };
        let purpose = Purpose::Chat { session: session.number, lines: lines.clone() };
        let delivery = self.queue(to, text.into(), purpose, now);
        Some(Audit::Said { delivery, party, lines })
    }

    pub(super) fn queue(
        &mut self,
        to: Recipient,
        text: Words,
        purpose: Purpose,
        queued_at: Time,
    ) -> DeliveryId {
        self.last_delivery.0 += 1;
        self.deliveries.push(Delivery {
            id: self.last_delivery,
            to,
            addressees: Vec::new(),
            text,
            purpose,
            queued_at,
            seal: None,
            attempted_at: None,
            under_way_until: None,
            jobs: 0,
            retry_at: None,
        });
        self.last_delivery
    }
}

/// One message to a party.
pub(super) struct Speech<'a> {
    pub(super) lines: &'a [Line],
    /// For a line that names a time.
    pub(super) time: Time,
    /// A model's text, which stands in for the catalog's.
    pub(super) wording: Option<&'a str>,
}
