//! From a file's bytes to what it says.

use std::time::Duration;

use tregua_domain::Currency;
use tregua_domain::proof::{FileReading, Receipt, Unreadable};
use tregua_picture::Format;

use crate::page::Page;
use crate::sandbox::{self, Failure};
use crate::tools::Tools;
use crate::{ocr, parser, pdf, vote};

/// For one file, on a busy machine. A bomb meets the sandbox's limit on processor time sooner.
const TIME_LIMIT: Duration = Duration::from_secs(60);
const MOST_SCANNED_PAGES: usize = 2;

/// Reads receipts with the tools that this machine has.
#[derive(Debug, Clone)]
pub struct Reader {
    tools: Tools,
}

impl Reader {
    /// Looks for Tesseract and Poppler, and tries them in the sandbox. The running program must call
    /// [`run_if_child`](crate::run_if_child) first thing.
    pub async fn find() -> Reader {
        Reader { tools: Tools::find().await }
    }

    /// What is not installed, or does not run in the sandbox, such as `Tesseract`.
    pub fn missing(&self) -> Vec<&'static str> {
        self.tools.missing()
    }

    /// Whether this system can keep the tools from opening the user's files.
    pub fn hides_files(&self) -> bool {
        sandbox::hides_files()
    }

    /// An amount in another currency than `currency` is passed over. Dropping the future kills the
    /// child process.
    pub async fn read(&self, file: &[u8], currency: Option<&Currency>) -> FileReading {
        let reading = tokio::time::timeout(TIME_LIMIT, self.receipt(file, currency)).await;
        match reading.unwrap_or(Err(Unreadable::TimedOut.into())) {
            Ok(receipt) => FileReading::Read(receipt),
            Err(Failure::File(cause)) => FileReading::Unreadable(cause),
            Err(Failure::NoTool) => FileReading::NotChecked,
        }
    }

    async fn receipt(&self, file: &[u8], currency: Option<&Currency>) -> Result<Receipt, Failure> {
        if Format::of(file).is_some() {
            self.picture(file, currency).await
        } else if pdf::is_pdf(file) {
            self.document(file, currency).await
        } else {
            Err(Unreadable::UnknownFormat.into())
        }
    }

    async fn picture(&self, file: &[u8], currency: Option<&Currency>) -> Result<Receipt, Failure> {
        let tesseract = self.tools.tesseract.as_ref().ok_or(Failure::NoTool)?;
        let pages = ocr::read(tesseract, file).await?;
        Ok(vote::agreed(
            &pages.iter().map(|page| parser::parse(page, currency)).collect::<Vec<_>>(),
        ))
    }

    /// A PDF whose text shows no amount may be a scan, or a screenshot under a printed heading.
    async fn document(&self, file: &[u8], currency: Option<&Currency>) -> Result<Receipt, Failure> {
        let poppler = self.tools.poppler.as_ref().ok_or(Failure::NoTool)?;
        let pages = pdf::count_pages(poppler, file).await?;
        let text = Page::new(pdf::text(poppler, file).await?);
        let mut best = match text.lines().is_empty() {
            true => Err(Unreadable::NoText.into()),
            false => Ok(parser::parse(&text, currency)),
        };
        for page in 1..=pages.min(MOST_SCANNED_PAGES) {
            if best.as_ref().is_ok_and(|it| it.amount.is_some() || !it.references.is_empty()) {
                break;
            }
            let scanned = self.picture(&pdf::render(poppler, file, page).await?, currency).await;
            if best.is_err() || scanned.as_ref().is_ok_and(|it| it.amount.is_some()) {
                best = scanned;
            }
        }
        best
    }
}
