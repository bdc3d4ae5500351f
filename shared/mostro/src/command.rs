//! What a solver types: a command, or `wrong <fact>`, in English, Spanish or Portuguese.

use tregua_domain::Words;
use tregua_domain::desk::CommandKind;
use tregua_domain::words::folded_words;

const MAX_CHARS: usize = 64;

const WRONG: [&str; 5] = ["wrong", "incorrecto", "incorreto", "errado", "mal"];
const COURTESIES: [&str; 10] =
    ["please", "por", "favor", "porfa", "hola", "ola", "thanks", "gracias", "obrigado", "obrigada"];
/// Between `brief` and the id: "resumen de la disputa 6f1c".
const CONNECTIVES: [&str; 10] =
    ["of", "for", "the", "de", "del", "la", "da", "do", "dispute", "disputa"];

/// Case, accents and punctuation do not count. A sentence that only starts with a command's word,
/// such as "login was slow today", is not a command.
pub(crate) fn parse_command(text: &str) -> Option<CommandKind> {
    let words = folded_words(text);
    let words: Vec<_> =
        words.iter().map(String::as_str).filter(|word| !COURTESIES.contains(word)).collect();
    Some(match words[..] {
        ["help" | "ayuda" | "ajuda" | "commands" | "comandos"]
        | ["help" | "ayuda" | "ajuda", _] => CommandKind::Help,
        ["queue" | "cola" | "fila" | "pendientes" | "pendentes"] => CommandKind::Queue,
        ["login" | "entrar" | "acceso" | "acesso" | "acceder" | "acessar" | "ingresar"]
        | ["log", "in"]
        | ["iniciar", "sesion" | "sessao"] => CommandKind::Login,
        ["brief" | "resumen" | "resumo" | "informe", ref rest @ ..] => {
            let mut id = rest;
            // Alone, "de" and "da" may be the start of an id.
            while let [first, more @ ..] = id
                && !more.is_empty()
                && CONNECTIVES.contains(first)
            {
                id = more;
            }
            CommandKind::Brief(typed(&id.concat()))
        }
        _ => return None,
    })
}

/// The fact's name or plain words, and the dispute's id if one follows. A bare `wrong` has an empty
/// fact, so that its author is told which facts there are.
pub(crate) fn parse_wrong(text: &str) -> Option<(Words, Option<Words>)> {
    let is_courtesy =
        |word: &str| matches!(&folded_words(word)[..], [it] if COURTESIES.contains(&it.as_str()));
    let words: Vec<_> = text.split_whitespace().filter(|word| !is_courtesy(word)).collect();
    let (verb, words) = words.split_first()?;
    if !matches!(&folded_words(verb)[..], [verb] if WRONG.contains(&verb.as_str())) {
        return None;
    }
    let bare = |word: &str| word.trim_matches(|c| ".,;:!?#()".contains(c)).to_owned();
    let is_id = |at: &usize| {
        let word = bare(words[*at]);
        let is_hex = !word.is_empty() && word.chars().all(|c| c.is_ascii_hexdigit() || c == '-');
        // A name such as `seller_receipt` is the whole fact. "de" within a phrase is no id.
        words[0].contains('_')
            || word.contains(|c: char| c.is_ascii_digit())
            || is_hex && (word.len() >= 8 || at + 1 == words.len())
    };
    let (fact, rest) = words.split_at((1..words.len()).find(is_id).unwrap_or(words.len()));
    Some((typed(&bare(&fact.join(" "))), rest.first().map(|id| typed(&bare(id)))))
}

fn typed(text: &str) -> Words {
    Words::from(text).cut(MAX_CHARS)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const ID: &str = "6f1c2d3e-4a5b-4c6d-8e7f-0a1b2c3d4e5f";

    #[test]
    fn a_command_is_read_in_any_case_and_language() {
        let brief = |id: &str| CommandKind::Brief(id.into());
        for (texts, command) in [
            (&["HELP", "/help", "¿Ayuda?", " ajuda!\n", "help brief"][..], CommandKind::Help),
            (&["Queue", "cola, por favor", "cola gracias", "FILA."], CommandKind::Queue),
            (&["LogIn", "log in", "Iniciar sesión", "iniciar sessao"], CommandKind::Login),
            (&["/entrar", "acceso", "Acesso"], CommandKind::Login),
            (&["brief 6F1C", "/resumo:6f1c", "Resumen de la disputa #6f1c…"], brief("6f1c")),
            (&[&format!("brief {ID}")], brief(&ID.replace('-', ""))),
            (&["resumen de"], brief("de")),
            (&["brief"], brief("")),
        ] {
            for text in texts {
                assert_eq!(parse_command(text).as_ref(), Some(&command), "{text}");
            }
        }
    }

    #[test]
    fn other_text_is_not_a_command() {
        for text in ["", "hola", "helpful", "login was slow today", "la cola", "wrong queue"] {
            assert_eq!(parse_command(text), None, "{text}");
        }
    }

    #[test]
    fn a_fact_may_be_several_plain_words() {
        for (text, fact, id) in [
            ("Incorrecto: señal de fraude.", "señal de fraude", None),
            (&format!("errado pagamento da compradora {ID}"), "pagamento da compradora", Some(ID)),
            (&format!("/incorreto tema ({ID}), obrigado"), "tema", Some(ID)),
            ("MAL pago del  comprador 6f1c", "pago del comprador", Some("6f1c")),
            ("wrong seller_receipt nonsense", "seller_receipt", Some("nonsense")),
            ("incorrecto pago, por favor", "pago", None),
            ("mal", "", None),
        ] {
            assert_eq!(parse_wrong(text), Some((fact.into(), id.map(Words::from))), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn feedback_is_read_in_any_case_and_spacing(
            verb in "\\s{0,2}[wW][rR][oO][nN][gG]\\s{1,3}",
            fact in "[a-zA-Z_]{1,100}",
            id in proptest::option::of("[0-9a-f-]{1,40}"),
        ) {
            let text = format!("{verb}{fact} {}\n", id.as_deref().unwrap_or(""));
            let expected = (Words::from(fact).cut(MAX_CHARS), id.map(Words::from));
            prop_assert_eq!(parse_wrong(&text), Some(expected));
        }

        #[test]
        fn other_text_is_not_feedback(text in "(wrong[a-z]|mal[a-z]|[^wWiIeEmM\\s])\\PC{0,60}") {
            prop_assert_eq!(parse_wrong(&text), None);
        }
    }
}
