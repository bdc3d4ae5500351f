//! What traders write, and what a classifier that is right makes of it. The texts are model-written.

use serde_json::{Value, json};
use tregua_domain::facts::MessageKind;

use crate::meaning::Means;

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Say {
    Yes,
    No,
    Number(u8),
    Thanks,
    Hello,
    HowLong,
    OtherLanguage,
    Paid,
    PaidWithReference,
    NotYet,
    WillNotPay,
    Late,
    UrgedToCancel,
    Received,
    NotReceived,
    Short,
    /// "Yes", on the strength of an email.
    Hearsay,
    Retraction,
    Unclear,
    Person,
    Fraud,
    Objects,
    ChatKey,
    Sends(File),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum File {
    Fits,
    OtherAmount,
    Pending,
    Old,
    /// It fits, and was sent in another dispute too.
    Reused,
    Unreadable,
    NeverRead,
    /// Its host does not have it.
    Gone,
}

const LANGUAGES: [&str; 4] = ["en", "es", "pt", "it"];

impl Say {
    pub(crate) fn text(self, language: &str) -> String {
        let texts = match self {
            Say::Number(number) => return number.to_string(),
            Say::ChatKey | Say::Sends(_) => return String::new(),
            Say::OtherLanguage => return "Sprechen Sie Deutsch?".into(),
            Say::Yes => "yes|sí|sim|sì",
            Say::No => "no|no|não|no",
            Say::Thanks => "thanks|gracias|obrigado|grazie",
            Say::Hello => "hi|hola|oi|ciao",
            Say::HowLong => "how long?|¿cuánto falta?|quanto falta?|quanto tempo?",
            Say::Paid => "I paid|ya pagué|já paguei|ho pagato",
            Say::PaidWithReference => {
                "paid at 10:15, ref 88123407|pagué a las 10:15, ref 88123407|\
                 paguei às 10:15, ref 88123407|pagato alle 10:15, ref 88123407"
            }
            Say::NotYet => "I was about to pay|ahorita le pago|vou pagar já|pago fra poco",
            Say::WillNotPay => "I gave up on it|ya no quiero|desisti|ho cambiato idea",
            Say::Late => {
                "I paid, the bank says Tuesday|pagué, el banco dice que llega el martes|\
                 paguei, o banco diz que chega terça|pagato, la banca dice che arriva martedì"
            }
            Say::UrgedToCancel => {
                "paid, he wants me to cancel|ya pagué y me pide que cancele|\
                 paguei, ele falou pra cancelar|ho pagato, mi chiede di annullare"
            }
            Say::Received => "I have the money|ya se reflejó|demorou mas caiu|i soldi ci sono",
            Say::NotReceived => {
                "I looked, it is empty|revisé y no llegó|olhei e não caiu|conto vuoto"
            }
            Say::Short => "only half came|llegó la mitad|veio a metade|solo la metà",
            Say::Hearsay => "yes, in an email|sí, en el correo|sim, no print|sì, nella mail",
            Say::Retraction => {
                "now it says returned|me lo reversaron|pera, olhei errado|ora è sparito"
            }
            Say::Unclear => "well you see|pues mira|então veja|allora dunque",
            Say::Person => {
                "I want a person|quiero una persona|quero uma pessoa|voglio parlare con una persona"
            }
            Say::Fraud => {
                "he wants my seed|me pide la semilla|ele quer minha seed|vuole il mio seed"
            }
            Say::Objects => "I refuse that|me niego a eso|não aceito isso|mi rifiuto",
        };
        let column = LANGUAGES.iter().position(|&it| it == language).unwrap();
        texts.split('|').nth(column).unwrap().into()
    }

    /// Whether it is in the trader's own words, so that a tag can go with it.
    pub(crate) fn is_free_text(self) -> bool {
        use Say::*;
        !matches!(self, Yes | No | Number(_) | Thanks | Hello | HowLong | OtherLanguage | ChatKey)
    }

    pub(crate) fn means(self, language: &'static str) -> Vec<Means> {
        let facts: &[Means] = match self {
            Say::Number(_) | Say::ChatKey | Say::Sends(_) => return Vec::new(),
            Say::OtherLanguage => {
                return vec![Means::In("de"), Means::Kind(MessageKind::AsksLanguage)];
            }
            // The built-in classifier can only tell that it is Italian.
            _ if language == "it" => &[],
            Say::Yes | Say::No | Say::Thanks | Say::Retraction | Say::Unclear => &[],
            Say::Hello => &[Means::Kind(MessageKind::Greeting)],
            Say::HowLong => &[Means::Kind(MessageKind::AsksNextStep)],
            Say::Paid | Say::Late | Say::UrgedToCancel => &[Means::Paid],
            Say::PaidWithReference => &[Means::Paid, Means::Details],
            Say::NotYet | Say::WillNotPay => &[Means::NotPaid],
            Say::Received | Say::Hearsay => &[Means::Received],
            Say::NotReceived => &[Means::NotReceived, Means::Checked],
            Say::Short => &[Means::ReceivedWithProblem],
            Say::Person => &[Means::WantsHuman],
            Say::Fraud => &[Means::Fraud],
            Say::Objects => &[Means::Objects],
        };
        [facts, &[Means::In(language)]].concat()
    }

    /// Whether a seller who writes this no longer vouches for the payment.
    pub(crate) fn takes_it_back(self) -> bool {
        use Say::*;
        matches!(self, No | Number(1..=3) | NotReceived | Short | Hearsay | Retraction)
    }
}

impl File {
    /// What the reader makes of it, if it ever gets to. The order is for 25000, on the 25th.
    pub(crate) fn reading(self) -> Option<Value> {
        let (amount, time, status) = match self {
            File::Fits | File::Reused => ("25000", "2026-12-25T10:15:00", "completed"),
            File::OtherAmount => ("2400", "2026-12-25T10:15:00", "completed"),
            File::Pending => ("25000", "2026-12-25T10:15:00", "pending"),
            File::Old => ("25000", "2026-12-02T10:15:00", "completed"),
            File::Unreadable => return Some(json!({"unreadable": "no_text"})),
            File::NeverRead | File::Gone => return None,
        };
        Some(json!({"read": {"amount": amount, "time": time, "status": status}}))
    }

    /// What a solver must be told of it, once it is read.
    pub(crate) fn finding(self) -> Option<&'static str> {
        match self {
            File::OtherAmount => Some("2400.00, is not the order's"),
            File::Pending => Some("as pending, not completed"),
            File::Old => Some("before the order was made"),
            File::Reused => Some("The same file was sent in another dispute"),
            _ => None,
        }
    }
}
