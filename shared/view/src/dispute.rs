//! One dispute, whole.

use serde::Serialize;
use tregua_domain::brief::{self, Occasion, SectionId};
use tregua_domain::case::Message;
use tregua_domain::writing::ReviewedBrief;
use tregua_domain::{Attachment, Case, Language, MessageId, Party, Reason, Time, Words};
use tregua_store::views::{Dossier, File, FileState, Responsibility};
use url::Url;

use crate::image_type;
use crate::{Event, Fact, Row, facts, rfc3339, sentence, timeline};

#[derive(Debug, Serialize)]
pub struct Dispute {
    #[serde(flatten)]
    pub row: Row,
    pub trace_id: String,
    /// Built by code, as the case stands now. Absent if Tregua never got to ask the parties.
    pub brief: Option<Brief>,
    /// Written by a model and reviewed, as the solvers got them.
    pub reviewed_briefs: Vec<Reviewed>,
    pub chats: [Chat; 2],
    pub evidence: Vec<Evidence>,
    pub facts: Vec<Fact>,
    pub timeline: Vec<Event>,
}

#[derive(Debug, Serialize)]
pub struct Brief {
    pub summary: Vec<String>,
    pub sections: Vec<Part>,
}

#[derive(Debug, Serialize)]
pub struct Reviewed {
    pub language: Language,
    #[serde(serialize_with = "rfc3339")]
    pub at: Time,
    #[serde(flatten)]
    pub brief: Brief,
}

#[derive(Debug, Serialize)]
pub struct Part {
    pub title: String,
    /// A quote is indented.
    pub lines: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct Chat {
    pub party: Party,
    pub messages: Vec<Said>,
}

#[derive(Debug, Serialize)]
pub struct Said {
    pub id: MessageId,
    #[serde(serialize_with = "rfc3339")]
    pub at: Time,
    pub by_tregua: bool,
    pub text: Words,
    pub filename: Option<Words>,
    /// The key to the traders' own chat.
    pub shared_key: Option<Words>,
}

#[derive(Debug, Serialize)]
pub struct Evidence {
    pub message: MessageId,
    pub party: Party,
    /// As the party named it.
    pub filename: Words,
    pub host: Option<String>,
    pub state: FileState,
    /// Why it is not stored.
    pub cause: Option<String>,
    pub size: Option<u64>,
    pub is_image: bool,
    /// Where the console serves it, once stored.
    pub path: Option<String>,
}

impl Dispute {
    pub fn of(Dossier { case, standing, audit, files, now }: &Dossier) -> Dispute {
        let reviewed = |ReviewedBrief { language, at, brief, .. }: &ReviewedBrief| Reviewed {
            language: language.clone(),
            at: *at,
            brief: Brief::of(brief),
        };
        let attached = case.transcript.iter().filter_map(|it| Some((it, it.attachment()?)));
        let evidence = attached.map(|(message, attachment)| {
            Evidence::of(
                case,
                message,
                attachment,
                files.iter().find(|it| it.message == message.id),
            )
        });
        Dispute {
            row: Row::of(case, *standing, *now),
            trace_id: case.id.0.simple().to_string(),
            brief: Brief::now(case, *standing, *now),
            reviewed_briefs: case.writing.briefs.iter().map(reviewed).collect(),
            chats: Party::BOTH.map(|party| Chat::of(case, party)),
            evidence: evidence.collect(),
            facts: case.session.as_ref().map(|it| facts(&it.facts())).unwrap_or_default(),
            timeline: timeline::tell(audit),
        }
    }

    pub fn facts_that(&self, are_stated: bool) -> Vec<&Fact> {
        self.facts.iter().filter(|fact| fact.is_stated() == are_stated).collect()
    }
}

impl Brief {
    /// Its first line, a call to the solvers, is kept only while it holds; so is the escrow's.
    fn now(case: &Case, standing: Responsibility, now: Time) -> Option<Brief> {
        let session = case.session.as_ref().filter(|session| session.order.is_some())?;
        let call = match standing {
            Responsibility::HandedOff => {
                session.stage().handoff().map(|it| Occasion::HandedOff(it.reason))
            }
            Responsibility::Invited => {
                session.stage().invitation().map(|it| Occasion::Invited(it.path))
            }
            _ => None,
        };
        let occasion = call.unwrap_or(Occasion::HandedOff(Reason::Uncertain));
        let mut brief = Brief::of(&brief::Brief::of(case, occasion, now));
        brief.summary.drain(..usize::from(call.is_none()));
        brief
            .summary
            .retain(|line| standing != Responsibility::Ended || !line.starts_with("Escrow"));
        Some(brief)
    }

    /// Without its list of evidence: the files are shown apart, with what became of each.
    fn of(brief: &brief::Brief) -> Brief {
        let lines = |text: &str| text.lines().map(|line| Words::from(line).one_line()).collect();
        let sections = brief.sections.iter().filter(|section| section.id != SectionId::Evidence);
        let sections =
            sections.map(|it| Part { title: sentence(it.id), lines: lines(it.text.as_str()) });
        Brief { summary: lines(&brief.summary), sections: sections.collect() }
    }
}

impl Chat {
    fn of(case: &Case, party: Party) -> Chat {
        let said = |message: &Message| Said {
            id: message.id,
            at: message.shown_at(),
            by_tregua: message.is_ours(),
            text: message.text.clone(),
            filename: message.attachment().map(|file| file.filename.clone()),
            shared_key: message.shared_key().cloned(),
        };
        let channel = case.history().into_iter().filter(|message| message.party == party);
        Chat { party, messages: channel.map(said).collect() }
    }

    pub fn title(&self) -> String {
        sentence(self.party)
    }
}

impl Said {
    /// With its line breaks, and with control and direction marks spelt out.
    pub fn paragraphs(&self) -> String {
        let lines: Vec<_> =
            self.text.as_str().lines().map(|it| Words::from(it).one_line()).collect();
        lines.join("\n")
    }
}

impl Evidence {
    fn of(
        case: &Case,
        message: &Message,
        attachment: &Attachment,
        file: Option<&File>,
    ) -> Evidence {
        let stored = file.filter(|file| file.state == FileState::Stored);
        let url = Url::parse(attachment.url.as_str()).ok();
        Evidence {
            message: message.id,
            party: message.party,
            filename: attachment.filename.clone(),
            host: url.and_then(|url| url.host_str().map(Into::into)),
            state: file.map_or(FileState::Failed, |file| file.state),
            cause: file.map_or(Some("Tregua had no key for it".into()), |file| file.cause.clone()),
            size: stored.and_then(|file| file.size),
            is_image: stored.is_some_and(|file| image_type(&file.head).is_some()),
            path: stored.map(|_| format!("/disputes/{}/files/{}", case.id, message.id.0)),
        }
    }

    pub fn name(&self) -> String {
        Some(self.filename.one_line())
            .filter(|name| !name.trim().is_empty())
            .unwrap_or("no name".into())
    }

    pub fn outcome(&self) -> String {
        match (self.state, &self.cause, self.size.unwrap_or(0)) {
            (FileState::Stored, _, size @ ..1024) => format!("Stored, {size} B"),
            (FileState::Stored, _, size @ ..1_048_576) => format!("Stored, {} KiB", size / 1024),
            (FileState::Stored, _, size) => format!("Stored, {:.1} MiB", size as f64 / 1_048_576.0),
            (FileState::Pending, None, _) => "Being fetched".into(),
            (FileState::Pending, Some(cause), _) => format!("Trying again: {cause}"),
            (FileState::Failed, cause, _) => {
                format!("Not fetched: {}", cause.as_deref().unwrap_or("no cause was given"))
            }
        }
    }
}
