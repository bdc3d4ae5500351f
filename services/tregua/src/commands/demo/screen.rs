//! The demo's output: who speaks in one column, what they say in the other.

use anstream::println;
use anstyle::{AnsiColor, Style};
use tregua_domain::Words;
use tregua_sim::{Dm, Side};

const MARGIN: usize = 17;
const WIDEST: usize = 110;

pub(super) fn title(text: &str) {
    let bold = Style::new().bold();
    println!("\n{bold}━━ {text} ━━{bold:#}\n");
}

pub(super) fn aside(text: &str) {
    println!("{}", textwrap::fill(text, width()));
}

pub(super) fn from_tregua(to: Side, text: &str) {
    row(&format!("Tregua → {to}"), AnsiColor::Cyan, &text.replace("\n\n", "\n"));
}

pub(super) fn from_trader(side: Side, text: &str) {
    row(&side.to_string(), AnsiColor::Green, &Words::from(text).one_line());
}

pub(super) fn from_node(text: &str) {
    row("node", AnsiColor::Magenta, text);
}

/// A brief is shown whole, and any other message by its subject.
pub(super) fn to_solver(message: &Dm) {
    let is_brief =
        ["handed off", "guidance sent"].iter().any(|start| message.subject.starts_with(start));
    row("Tregua → solver", AnsiColor::Yellow, message.text.lines().next().unwrap_or_default());
    if is_brief {
        body(message);
    }
}

pub(super) fn body(message: &Dm) {
    let frame = format!("{:MARGIN$}│ ", "");
    println!(
        "{}",
        textwrap::fill(
            &message.body,
            textwrap::Options::new(width()).initial_indent(&frame).subsequent_indent(&frame)
        )
    );
}

fn row(who: &str, colour: AnsiColor, text: &str) {
    let style = Style::new().fg_color(Some(colour.into()));
    let text = textwrap::fill(text, width() - MARGIN).replace('\n', &format!("\n{:MARGIN$}", ""));
    println!("{style}{who:MARGIN$}{style:#}{text}");
}

fn width() -> usize {
    let is_terminal = std::io::IsTerminal::is_terminal(&std::io::stdout());
    if is_terminal { textwrap::termwidth().clamp(MARGIN * 3, WIDEST) } else { WIDEST }
}
