//! A buyer's receipt: a small PDF, whose name tells the checker what it says.

use tregua_sim::{Blossom, Trader};
use uuid::Uuid;

use crate::wording::trade;

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Receipt {
    /// In whole dollars.
    pub(crate) amount: i64,
    pub(crate) reference: String,
}

impl Receipt {
    /// No two disputes have the same reference.
    pub(crate) fn of(dispute: Uuid, is_short: bool) -> Receipt {
        let (due, number) = (trade().fiat_amount, dispute.as_u128() % 10u128.pow(12));
        Receipt {
            amount: if is_short { due / 10 } else { due },
            reference: format!("ZL{number:012}"),
        }
    }

    /// The one that a party's message attaches, if it does.
    pub(crate) fn in_message(text: &str) -> Option<Receipt> {
        let attachment: serde_json::Value = serde_json::from_str(text).ok()?;
        let name = attachment.get("filename")?.as_str()?.strip_suffix(".pdf")?;
        let (amount, reference) = name.split_once('-')?;
        Some(Receipt { amount: amount.parse().ok()?, reference: reference.into() })
    }

    pub(crate) fn is_short(&self) -> bool {
        self.amount != trade().fiat_amount
    }

    pub(crate) fn send(&self, from: &Trader, host: &Blossom) -> tregua_sim::Result<()> {
        let blob = from.encrypt(self.pdf().as_bytes())?;
        let name = format!("{}-{}.pdf", self.amount, self.reference);
        from.attach(&host.upload(blob.clone()), &name, "application/pdf", &blob).map(drop)
    }

    fn pdf(&self) -> String {
        let Receipt { amount, reference } = self;
        let text = format!(
            "BT /F 14 Tf 24 TL 60 760 Td (Payment receipt) ' (Status: Completed) ' \
             (Amount: ${amount}.00 USD) ' (Confirmation number: {reference}) ' ET"
        );
        let objects = [
            "<< /Type /Catalog /Pages 2 0 R >>",
            "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
            "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 595 842] /Contents 4 0 R \
             /Resources << /Font << /F 5 0 R >> >> >>",
            &format!("<< /Length {} >>\nstream\n{text}\nendstream", text.len()),
            "<< /Type /Font /Subtype /Type1 /BaseFont /Helvetica >>",
        ];
        let (mut file, mut index) = (String::from("%PDF-1.4\n"), String::new());
        for (number, object) in (1..).zip(objects) {
            index += &format!("{:010} 00000 n \n", file.len());
            file += &format!("{number} 0 obj\n{object}\nendobj\n");
        }
        let trailer = format!("trailer\n<< /Size 6 /Root 1 0 R >>\nstartxref\n{}", file.len());
        format!("{file}xref\n0 6\n0000000000 65535 f \n{index}{trailer}\n%%EOF\n")
    }
}
