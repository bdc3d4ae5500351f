//! Serbero's five tables, row by row. A row that cannot be read fails only itself.

use std::collections::BTreeMap;
use std::str::FromStr;

use rusqlite::types::FromSql;
use rusqlite::{Connection, Row};
use serde::de::DeserializeOwned;
use serde_json::Value;
use tregua_domain::{Currency, DisputeId, EventId, Language, PerParty, PubKey, Time};

use crate::record::{Evaluation, Event, Message, Record, Session};
use crate::{BadRow, Database};

/// The error is the name of the column that is not valid.
type Parsed<T> = Result<T, &'static str>;

struct Columns<'a>(&'a Row<'a>);

struct Reader<'a> {
    connection: &'a Connection,
    bad_rows: Vec<BadRow>,
}

pub(crate) fn read(connection: &Connection) -> rusqlite::Result<Database> {
    const OF_SESSION: &str = "LEFT JOIN sessions USING (session_id)";
    let mut reader = Reader { connection, bad_rows: Vec::new() };
    let mut disputes: BTreeMap<DisputeId, Record> = BTreeMap::new();
    reader.each("disputes", "", |row| {
        let record = row.dispute()?;
        disputes.insert(record.id, record);
        Ok(())
    })?;
    reader.each("sessions", "", |row| {
        let id = row.parsed("dispute_id")?;
        // Without its session, a dispute that Serbero holds would come over as a human's.
        let session = row.session().inspect_err(|_| drop(disputes.remove(&id)))?;
        disputes.entry(id).and_modify(|record| record.session = Some(session));
        Ok(())
    })?;
    reader.each("events", "", |row| {
        // The rows of a dispute that was left out are not named one by one.
        if let Some(record) = row.record_in(&mut disputes) {
            record.events.push(row.event()?);
        }
        Ok(())
    })?;
    reader.each("messages", OF_SESSION, |row| {
        if let Some(session) = row.session_in(&mut disputes)? {
            session.messages.push(row.message()?);
        }
        Ok(())
    })?;
    reader.each("evaluations", OF_SESSION, |row| {
        if let Some(session) = row.session_in(&mut disputes)? {
            session.evaluations.push(row.evaluation()?);
        }
        Ok(())
    })?;
    Ok(Database { disputes: disputes.into_values().collect(), bad_rows: reader.bad_rows })
}

impl Reader<'_> {
    fn each(
        &mut self,
        table: &'static str,
        join: &str,
        mut take: impl FnMut(&Columns) -> Parsed<()>,
    ) -> rusqlite::Result<()> {
        let query = format!("SELECT t.rowid, t.*, dispute_id FROM {table} t {join} ORDER BY 1");
        let mut statement = self.connection.prepare(&query)?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            let columns = Columns(row);
            if let Err(column) = take(&columns) {
                let (rowid, dispute) = (row.get(0)?, columns.parsed("dispute_id").ok());
                self.bad_rows.push(BadRow { table, rowid, column, dispute });
            }
        }
        Ok(())
    }
}

impl Columns<'_> {
    fn dispute(&self) -> Parsed<Record> {
        let id = self.parsed("dispute_id")?;
        Ok(Record {
            id: Some(id).filter(|&id| id != DisputeId::NONE).ok_or("dispute_id")?,
            initiator: self.parsed("initiator").ok(),
            status: self.parsed("status")?,
            status_at: self.time("status_at")?,
            first_seen_at: self.time("first_seen_at")?,
            last_notified_at: self.time("last_notified_at").ok(),
            updated_at: self.time("updated_at")?,
            session: None,
            events: Vec::new(),
        })
    }

    fn session(&self) -> Parsed<Session> {
        let language = |column| self.text(column).map(|code| code.as_deref().map(Language::from));
        let reason = self.text("handoff_reason")?.map(|_| self.parsed("handoff_reason"));
        Ok(Session {
            id: self.get("session_id")?,
            state: self.parsed("state")?,
            trade_keys: PerParty {
                buyer: PubKey(self.hex("buyer_trade_pubkey")?),
                seller: PubKey(self.hex("seller_trade_pubkey")?),
            },
            fiat_amount: self.parsed("fiat_amount")?,
            currency: self.text("fiat_code")?.as_deref().and_then(Currency::parse),
            payment_method: self.text("payment_method")?.unwrap_or_default().into(),
            languages: PerParty {
                buyer: language("buyer_lang")?,
                seller: language("seller_lang")?,
            },
            rounds: PerParty {
                buyer: self.get("buyer_rounds")?,
                seller: self.get("seller_rounds")?,
            },
            handoff_reason: reason.transpose()?,
            opened_at: self.time("opened_at")?,
            updated_at: self.time("updated_at")?,
            messages: Vec::new(),
            evaluations: Vec::new(),
        })
    }

    fn message(&self) -> Parsed<Message> {
        Ok(Message {
            row: self.get("id")?,
            direction: self.parsed("direction")?,
            party: self.parsed("party")?,
            template: self.text("template_id")?,
            text: self.get::<String>("content")?.into(),
            event: EventId(self.hex("inner_event_id")?),
            written_at: self.time("created_at")?,
        })
    }

    fn evaluation(&self) -> Parsed<Evaluation> {
        Ok(Evaluation {
            upto: self.get("last_message_id")?,
            answers: self.json("answers_json")?,
            waits: self.json::<Value>("action_json")? == "wait",
        })
    }

    fn event(&self) -> Parsed<Event> {
        Ok(Event {
            kind: self.get("kind")?,
            payload: self.json("payload_json")?,
            at: self.time("created_at")?,
        })
    }

    fn record_in<'a>(&self, all: &'a mut BTreeMap<DisputeId, Record>) -> Option<&'a mut Record> {
        all.get_mut(&self.parsed("dispute_id").ok()?)
    }

    fn session_in<'a>(
        &self,
        all: &'a mut BTreeMap<DisputeId, Record>,
    ) -> Parsed<Option<&'a mut Session>> {
        self.text("dispute_id")?.ok_or("session_id")?;
        let id: String = self.get("session_id")?;
        let session = self.record_in(all).and_then(|record| record.session.as_mut());
        Ok(session.filter(|session| session.id == id))
    }

    fn get<T: FromSql>(&self, column: &'static str) -> Parsed<T> {
        self.0.get(column).map_err(|_| column)
    }

    fn text(&self, column: &'static str) -> Parsed<Option<String>> {
        self.get(column)
    }

    fn parsed<T: FromStr>(&self, column: &'static str) -> Parsed<T> {
        self.get::<String>(column)?.parse().map_err(|_| column)
    }

    fn json<T: DeserializeOwned>(&self, column: &'static str) -> Parsed<T> {
        serde_json::from_str(&self.get::<String>(column)?).map_err(|_| column)
    }

    fn hex(&self, column: &'static str) -> Parsed<[u8; 32]> {
        hex::FromHex::from_hex(self.get::<String>(column)?).map_err(|_| column)
    }

    fn time(&self, column: &'static str) -> Parsed<Time> {
        self.get::<i64>(column)?.try_into().map(Time::from_secs).map_err(|_| column)
    }
}
