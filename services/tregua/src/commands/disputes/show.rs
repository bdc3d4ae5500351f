//! A dispute as text. A party's words stay on one line, behind a prefix that they cannot write.

use anstream::println;
use anstyle::Style;
use tregua_view::{Brief, CaseFile, Chat, Reviewed, TradersChat};

pub(super) fn print(case: &CaseFile, every_step: bool) {
    let (dispute, row) = (&case.dispute, &case.dispute.row);
    println!("Dispute {}\n{}: {}.", row.id, row.headline(), row.detail());
    println!("Opened at {}, {} ago.", row.opened_at.date_and_clock(), row.age());
    if let Some(left) = row.escrow() {
        println!("Escrow left, estimated: {left}.");
    }
    if let Some(order) = &case.order_id {
        println!("Order id: {order}");
    }
    println!("Trace id: {}", dispute.trace_id);

    if let Some(current) = &dispute.brief {
        brief("Brief", current);
    }
    for Reviewed { language, at, brief: sent } in &dispute.reviewed_briefs {
        brief(
            &format!("Model-written brief ({language}), as sent at {}", at.date_and_clock()),
            sent,
        );
    }
    let files = dispute.evidence.iter().map(|file| {
        let place = file.path.as_ref().map(|path| format!(", at {path} in the console"));
        let (outcome, place) = (file.outcome(), place.unwrap_or_default());
        format!("{} {}: {outcome}{place}. Named “{}”", file.message, file.party, file.name())
    });
    let typed = case.typed_references.iter().map(|it| {
        let references: Vec<_> = it.references.iter().map(|it| it.one_line()).collect();
        format!("{} {} typed: {}", it.message, it.party, references.join(", "))
    });
    section("Evidence", files.chain(typed));
    section(
        "Read in the files",
        case.readings.iter().map(|it| format!("{}: {}", it.message, it.text)),
    );
    section(
        "Findings",
        case.findings.iter().map(|it| format!("{} {}: {}", it.message, it.party, it.text)),
    );
    let facts = dispute.facts.iter().filter(|fact| fact.is_stated()).map(|fact| {
        let support: String = fact.support.iter().map(|id| format!(" {id}")).collect();
        let (name, sure) = (fact.name.to_string(), fact.percent().unwrap_or_default());
        format!("{name:20} {:26} {sure:>4} {support}", fact.shown())
    });
    section("Facts", facts);
    for chat in &dispute.chats {
        section(&format!("Conversation with the {} (UTC)", chat.party), conversation(chat));
    }
    if let Some(chat) = &case.trade_chat {
        section("The traders' own chat (UTC)", traders_chat(chat));
    }
    let events = dispute.timeline.iter().filter(|event| every_step || !event.is_routine);
    section(
        "Timeline",
        events.map(|event| format!("{}  {}", event.at.date_and_clock(), event.text)),
    );
}

fn brief(title: &str, brief: &Brief) {
    section(title, brief.summary.iter());
    for part in &brief.sections {
        section(&part.title, part.lines.iter());
    }
}

fn conversation(chat: &Chat) -> impl Iterator<Item = String> {
    chat.messages.iter().flat_map(|said| {
        let who = if said.by_tregua { "Tregua".into() } else { chat.party.to_string() };
        let prefix = format!("{} {} {who}", said.id, said.at.clock());
        let text = Some(&said.text).filter(|text| !text.as_str().is_empty());
        let parts = [
            ("", text),
            (" sent a file", said.filename.as_ref()),
            (" shared the trade chat's key", said.shared_key.as_ref()),
        ];
        parts
            .into_iter()
            .filter_map(move |(did, words)| Some(format!("{prefix}{did}: {}", words?.one_line())))
    })
}

fn traders_chat(chat: &TradersChat) -> impl Iterator<Item = String> {
    let lines = chat.lines.iter().map(|line| {
        let file = line.filename.as_ref().map(|name| format!(" [a file: {}]", name.one_line()));
        let (at, text) = (line.at.clock(), line.text.one_line());
        format!("{at} {}: {text}{}", line.party, file.unwrap_or_default())
    });
    [chat.note.clone()].into_iter().chain(lines)
}

/// An empty one is left out.
pub(in crate::commands) fn section(title: &str, lines: impl Iterator<Item = impl AsRef<str>>) {
    let (bold, mut lines) = (Style::new().bold(), lines.peekable());
    if lines.peek().is_some() {
        println!("\n{bold}{title}{bold:#}");
    }
    lines.for_each(|line| println!("  {}", line.as_ref()));
}
