//! Layer 4: what a solver or a model reads of a case. What a party reads is in the catalogs.

pub(crate) mod alert;
pub(crate) mod brief;
pub(crate) mod desk;
pub(crate) mod drafts;
pub(crate) mod notice;
