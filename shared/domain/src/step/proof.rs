//! Proof: what is learnt of it.

use super::{Applied, Ignored, Step};
use crate::stored::ProofNews;

impl Step<'_> {
    pub(super) fn proof_news(&mut self, news: ProofNews) -> Applied {
        let message = match &news {
            ProofNews::Read { message, .. } => *message,
            ProofNews::Reused(reuse) => reuse.message,
        };
        if self.case.transcript.iter().all(|it| it.id != message || it.is_ours()) {
            return Err(Ignored("no party wrote such a message"));
        }
        let proof = &mut self.case.proof;
        match news {
            ProofNews::Read { reading, .. } if !proof.readings.contains_key(&message) => {
                proof.readings.insert(message, reading);
            }
            ProofNews::Reused(reuse)
                if proof.reuses.iter().all(|it| (it.message, it.what) != (message, reuse.what)) =>
            {
                proof.reuses.push(reuse)
            }
            _ => return Err(Ignored("this is known of the message")),
        }
        Ok(())
    }
}
