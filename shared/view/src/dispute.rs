//! One dispute, whole.

use serde::Serialize;
use tregua_domain::brief::{self, SectionId};
use tregua_domain::case::Message;
use tregua_domain::writing::ReviewedBrief;
use tregua_domain::{Attachment, Case, Language, MessageId, Party, Time, Words, say};
use tregua_store::views::{Dossier, File, FileState};
use url::Url;

use crate::image_type;
use crate::{Event, Fact, Row, Wording, facts, paragraphs, rfc3339, sentence, timeline};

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
    pub fn of(dossier: &Dossier) -> Dispute {
        Dispute::worded(dossier, Wording::default())
    }

    /// Outside English, the briefs that a model wrote in another language are left out.
    pub(crate) fn worded(dossier: &Dossier, wording: Wording) -> Dispute {
        let Dossier { case, standing, audit, files, now } = dossier;
        let is_readable = |it: &&ReviewedBrief| {
            wording.is_english() || Wording::of(&it.language).code() == wording.code()
        };
        let reviewed = |ReviewedBrief { language, at, brief, .. }: &ReviewedBrief| Reviewed {
            language: language.clone(),
            at: *at,
            brief: Brief::of(brief, wording),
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
        let brief =
            case.order().map(|_| brief::Brief::as_it_stands(case, *now, &wording.language()));
        Dispute {
            row: Row::of(case, *standing, *now).worded(wording),
            trace_id: case.id.0.simple().to_string(),
            brief: brief.map(|brief| Brief::of(&brief, wording)),
            reviewed_briefs: case.writing.briefs.iter().filter(is_readable).map(reviewed).collect(),
            chats: Party::BOTH.map(|party| Chat::of(case, party)),
            evidence: evidence.collect(),
            facts: case.session.as_ref().map(|it| facts(&it.facts())).unwrap_or_default(),
            timeline: timeline::tell(audit, wording),
        }
    }

    pub fn facts_that(&self, are_stated: bool) -> Vec<&Fact> {
        self.facts.iter().filter(|fact| fact.is_stated() == are_stated).collect()
    }
}

impl Brief {
    /// Without its list of evidence: the files are shown apart, with what became of each.
    fn of(brief: &brief::Brief, wording: Wording) -> Brief {
        let lines = |text: &str| text.lines().map(|line| Words::from(line).one_line()).collect();
        let sections = brief.sections.iter().filter(|section| section.id != SectionId::Evidence);
        let sections = sections.map(|it| Part {
            title: sentence(it.id.heading(&wording.language())),
            lines: lines(it.text.as_str()),
        });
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
        paragraphs(&self.text)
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
        self.name_in(Wording::default())
    }

    pub fn name_in(&self, wording: Wording) -> String {
        Some(self.filename.one_line())
            .filter(|name| !name.trim().is_empty())
            .unwrap_or(wording.get("no_name").into())
    }

    pub fn outcome(&self) -> String {
        self.outcome_in(Wording::default())
    }

    pub fn outcome_in(&self, wording: Wording) -> String {
        let cause = self.cause.as_deref().and_then(|cause| wording.cause(cause));
        let cause = cause.unwrap_or(wording.get("no_cause").into());
        let size = match self.size.unwrap_or(0) {
            size @ ..1024 => format!("{size} B"),
            size @ ..1_048_576 => format!("{} KiB", size / 1024),
            size => format!("{:.1} MiB", size as f64 / 1_048_576.0),
        };
        match self.state {
            FileState::Stored => say!(wording, "file_stored", size = size),
            FileState::Pending if self.cause.is_none() => say!(wording, "file_pending"),
            FileState::Pending => say!(wording, "file_retried", cause = cause),
            FileState::Failed => say!(wording, "file_failed", cause = cause),
        }
    }
}
