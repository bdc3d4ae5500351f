//! The parser, on receipts written as text.
