//! The fields of LND's gRPC messages that the stand-in reads or writes.

use prost::{Enumeration, Message};

pub(crate) const PAYMENT_SUCCEEDED: i32 = 2;

#[derive(Message)]
pub(crate) struct Info {
    #[prost(string, tag = "1")]
    pub(crate) identity_pubkey: String,
    #[prost(bool, tag = "9")]
    pub(crate) synced_to_chain: bool,
    #[prost(message, repeated, tag = "16")]
    pub(crate) chains: Vec<Chain>,
    #[prost(bool, tag = "18")]
    pub(crate) synced_to_graph: bool,
}

#[derive(Message)]
pub(crate) struct Chain {
    #[prost(string, tag = "2")]
    pub(crate) network: String,
}

#[derive(Message)]
pub(crate) struct AddHoldInvoice {
    #[prost(bytes, tag = "2")]
    pub(crate) hash: Vec<u8>,
    #[prost(uint64, tag = "3")]
    pub(crate) value: u64,
}

#[derive(Message)]
pub(crate) struct HoldInvoice {
    #[prost(string, tag = "1")]
    pub(crate) payment_request: String,
}

/// The request of both `LookupInvoice` and `SubscribeSingleInvoice`.
#[derive(Message)]
pub(crate) struct InvoiceQuery {
    #[prost(bytes, tag = "2")]
    pub(crate) r_hash: Vec<u8>,
}

#[derive(Clone, PartialEq, Message)]
pub(crate) struct Invoice {
    #[prost(bytes, tag = "3")]
    pub(crate) r_preimage: Vec<u8>,
    #[prost(enumeration = "InvoiceState", tag = "21")]
    pub(crate) state: i32,
}

#[derive(Clone, Copy, Debug, PartialEq, Enumeration)]
pub(crate) enum InvoiceState {
    Open = 0,
    Settled = 1,
    Canceled = 2,
    Accepted = 3,
}

#[derive(Message)]
pub(crate) struct SettleInvoice {
    #[prost(bytes, tag = "1")]
    pub(crate) preimage: Vec<u8>,
}

#[derive(Message)]
pub(crate) struct CancelInvoice {
    #[prost(bytes, tag = "1")]
    pub(crate) payment_hash: Vec<u8>,
}

#[derive(Message)]
pub(crate) struct Payment {
    #[prost(int32, tag = "10")]
    pub(crate) status: i32,
}
