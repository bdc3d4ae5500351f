//! The lines of a case file, as they arrive: UTF-8, or UTF-16 with a byte-order mark.

use encoding_rs::{DecoderResult, UTF_8};
use futures::{Stream, StreamExt, stream};
use tokio::io::{AsyncBufRead, AsyncBufReadExt};

const LONGEST_LINE: usize = 1 << 20;

/// A line, or what is wrong with it.
type Line = Result<String, String>;

/// Each is trimmed. A bad line spoils no other, but the stream ends if reading fails.
pub(super) fn lines(input: impl AsyncBufRead + Unpin) -> impl Stream<Item = Line> {
    let start = Some((input, UTF_8.new_decoder(), Line::Ok(String::new())));
    let chunks = stream::unfold(start, async |state| {
        let (mut input, mut decoder, mut line) = state?;
        let bytes = match input.fill_buf().await {
            Ok(bytes) => bytes,
            Err(cause) => return Some((vec![Err(format!("it cannot be read: {cause}"))], None)),
        };
        let (mut text, is_last) = (String::with_capacity(8192), bytes.is_empty());
        let (result, read) =
            decoder.decode_to_string_without_replacement(bytes, &mut text, is_last);
        input.consume(read);

        let mut ended = Vec::new();
        for piece in text.split_inclusive('\n') {
            line = line.and_then(|line| match line.len() + piece.len() {
                ..=LONGEST_LINE => Ok(line + piece),
                _ => Err("it is over 1 MiB. Put one case on each line".into()),
            });
            if piece.ends_with('\n') {
                ended.push(std::mem::replace(&mut line, Ok(String::new())));
            }
        }
        if let DecoderResult::Malformed(..) = result {
            line = Err(format!("it is not {}. Save the file as UTF-8", decoder.encoding().name()));
        } else if is_last {
            ended.push(line);
            return Some((ended, None));
        }
        Some((ended, Some((input, decoder, line))))
    });
    // Files that were joined with `cat` have a mark at the start of each.
    let trimmed = |line: String| line.trim_start_matches('\u{feff}').trim().to_owned();
    chunks.flat_map(stream::iter).map(move |line| line.map(trimmed))
}
