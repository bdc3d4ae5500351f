//! A PDF's text and pictures, by Poppler.

use std::sync::LazyLock;

use regex::Regex;
use tregua_domain::proof::Unreadable;
use tregua_picture::Rect;

use crate::page::Line;
use crate::parser::pattern;
use crate::sandbox::Failure;
use crate::tools::Poppler;

const MOST_PAGES: usize = 20;
const MOST_WORDS: usize = 5000;
/// Places are whole numbers, so they count in quarters of a point.
const SCALE: f32 = 4.0;

static WORD: LazyLock<Regex> = LazyLock::new(|| {
    pattern(r#"<word xMin="([^"]*)" yMin="([^"]*)" xMax="([^"]*)" yMax="([^"]*)">([^<]*)<"#)
});

/// Viewers let anything come before the header, within the first kilobyte.
pub(crate) fn is_pdf(file: &[u8]) -> bool {
    file.windows(5).take(1024).any(|it| it == b"%PDF-")
}

pub(crate) async fn count_pages(poppler: &Poppler, file: &[u8]) -> Result<usize, Failure> {
    let facts = poppler.pdfinfo.run(&["-"], file).await?;
    // The last such line: the title comes before it, and can hold anything.
    let facts = String::from_utf8_lossy(&facts);
    match facts.lines().rev().find_map(|line| line.strip_prefix("Pages:")?.trim().parse().ok()) {
        Some(pages @ 1..=MOST_PAGES) => Ok(pages),
        Some(0) | None => Err(Unreadable::Broken.into()),
        Some(_) => Err(Unreadable::TooManyPages.into()),
    }
}

/// Each page lies below the one before.
pub(crate) async fn text(poppler: &Poppler, file: &[u8]) -> Result<Vec<Line>, Failure> {
    let html = poppler.pdftotext.run(&["-bbox", "-enc", "UTF-8", "-", "-"], file).await?;
    let html = String::from_utf8_lossy(&html);
    let pages = html.split("<page ").zip(0..=MOST_PAGES as i32);
    let words = pages.flat_map(|(page, number)| {
        WORD.captures_iter(page).filter_map(move |word| {
            let (_, [left, top, right, bottom, text]) = word.extract();
            let at = |it: &str| Some(i32::from((it.parse::<f32>().ok()? * SCALE) as u16));
            let above = number << 16;
            Some((text, Rect::new([at(left)?, above + at(top)?, at(right)?, above + at(bottom)?])))
        })
    });
    let mut lines: Vec<(String, Rect)> = Vec::new();
    for (word, place) in words.take(MOST_WORDS) {
        match lines.last_mut() {
            Some((text, line)) if continues(*line, place) => {
                text.extend([" ", word]);
                *line = line.with(place);
            }
            _ => lines.push((word.into(), place)),
        }
    }
    let plain =
        |text: &str| text.replace("&apos;", "'").replace("&quot;", "\"").replace("&amp;", "&");
    Ok(lines.iter().map(|(text, place)| Line::new(&plain(text), *place)).collect())
}

/// A JPEG, of a bounded size whatever the page's.
pub(crate) async fn render(
    poppler: &Poppler,
    file: &[u8],
    page: usize,
) -> Result<Vec<u8>, Failure> {
    let page = page.to_string();
    // Compressing a scan as PNG would take longer than reading it.
    let options = "-jpeg -jpegopt quality=95 -gray -scale-to 2400".split(' ');
    let arguments: Vec<_> = options.chain(["-f", &page, "-l", &page, "-"]).collect();
    poppler.pdftoppm.run(&arguments, file).await
}

/// Raised cents stay a line of their own, as they do in a picture.
fn continues(line: Rect, word: Rect) -> bool {
    let height = line.height().max(word.height());
    word.left > line.left && line.shared_rows(word) * 4 > height * 3 && line.gap(word) < height
}
