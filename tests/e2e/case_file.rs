//! A dispute's page: its findings, the traders' own chat, the search, and each language.

use std::time::Duration;

use nostr_sdk::prelude::{Keys, Timestamp};
use reqwest::header::{ACCEPT_LANGUAGE, LOCATION};
use serde_json::{Value, json};
use tregua_domain::{DisputeId, Party, SessionState};
use tregua_sim::{Dispute, Trader, World};

use crate::console::{TOKEN, Web, print};
use crate::rig::{ROLES, Rig};

/// Its date is 2020-01-01.
const OLD_PIX_ID: &str = "E12345678202001011200a1B2c3D4e5F";

/// None is a word of Spanish or Portuguese.
const ENGLISH: &str = "the and of is was were are not with has have had from this that it its to \
    in on for by at an or ago buyer seller solver dispute order file payment says left open queue";

async fn start(settings: &str) -> (Rig, Web) {
    let mut rig = Rig::prepare(World::start().await.unwrap(), settings).await;
    let tell = "CREATE TRIGGER tell_test AFTER UPDATE ON trade_chats FOR EACH ROW EXECUTE FUNCTION tell_test();
                CREATE TRIGGER tell_test AFTER UPDATE ON evidence FOR EACH ROW EXECUTE FUNCTION tell_test()";
    sqlx::raw_sql(tell).execute(&rig.sql).await.unwrap();
    let web = Web::run(&mut rig, &ROLES.join(",")).await;
    (rig, web)
}

/// The buyer's and the seller's ends of their own chat, and the keys that it is under.
fn traders_chat(rig: &Rig, dispute: &Dispute) -> (Trader, Trader, (Keys, Keys)) {
    let end = |own: &Trader, other: &Trader| {
        let relays = std::slice::from_ref(&rig.world.relay);
        Trader::new(own.side(), own.keys().clone(), other.keys().public_key(), relays).unwrap()
    };
    let Dispute { buyer, seller, .. } = dispute;
    let keys = mostro_core::chat::derive_chat_keys(buyer.keys(), &seller.keys().public_key());
    (end(buyer, seller), end(seller, buyer), keys.unwrap())
}

async fn chat_is_read(rig: &Rig, dispute: &Dispute, lines: usize) {
    let views = rig.store.views();
    let read = async || {
        let stored = views.trade_chat(DisputeId(dispute.id)).await.unwrap();
        stored.filter(|it| it.chat.lines.len() >= lines)
    };
    rig.after_a_commit(read).await.expect("the traders' chat to be read");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_traders_chat_has_only_their_signed_lines_in_order_until_retention_erases_it() {
    let (rig, web) = start(r#"tregua.retention = "10ms""#).await;
    let dispute = rig.greeted("USD").await;
    let (buyer, seller, (conversation, signer)) = traders_chat(&rig, &dispute);
    let now = Timestamp::now();
    buyer.say_at("zq third <b>", now - 10).unwrap();
    buyer.say_at("zq first", now - 30).unwrap();
    seller.say_at("zq second", now - 20).unwrap();
    let stranger = Keys::generate();
    let forged = mostro_core::chat::wrap_chat_message_with_tags(
        &stranger,
        &conversation,
        &signer,
        "zq forged",
        Vec::new(),
    );
    rig.world.relay.publish(forged.await.unwrap()).unwrap();
    dispute.seller.say(&conversation.secret_key().to_secret_hex()).unwrap();
    chat_is_read(&rig, &dispute, 3).await;

    let id = dispute.id.to_string();
    let shown = print(&rig, &["disputes", "show", &id, "--json"]).await;
    let shown: Value = serde_json::from_str(&shown).unwrap();
    let lines = shown["trade_chat"]["lines"].as_array().unwrap();
    assert_eq!(
        lines.iter().map(|it| json!([it["party"], it["text"]])).collect::<Value>(),
        json!([["buyer", "zq first"], ["seller", "zq second"], ["buyer", "zq third <b>"]])
    );
    let page = web.page(&format!("/disputes/{id}")).await;
    assert!(page.contains("zq third &#60;b") && !page.contains("zq forged"));
    for view in [page, print(&rig, &["disputes", "show", &id]).await] {
        assert!(["zq first", "zq second", "zq third"].map(|it| view.find(it).unwrap()).is_sorted());
    }

    assert!(rig.tables().await.contains("zq first"));
    dispute.release().unwrap();
    rig.at_rest(dispute.id, |case| case.erased_at.is_some()).await;
    assert!(!rig.tables().await.contains("zq first"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_finding_is_named_only_when_found_and_no_page_in_spanish_or_portuguese_has_english() {
    let (rig, web) = start("evidence.allowed_hosts = []").await;
    let (dispute, quiet) = tokio::join!(rig.greeted("BRL"), rig.greeted("MXN"));
    let id = dispute.id.to_string();
    let (buyer, _, (conversation, _)) = traders_chat(&rig, &dispute);
    buyer.say("qual é a sua chave?").unwrap();
    let blocked = format!("https://c.test/{}", "0".repeat(64));
    dispute.seller.attach(&blocked, "extrato.png", "image/png", &[0; 40]).unwrap();
    dispute.seller.say(&conversation.secret_key().to_secret_hex()).unwrap();
    dispute.buyer.say(&format!("já paguei por Pix, o id é {OLD_PIX_ID}")).unwrap();
    dispute.seller.say("olhei minha conta e não chegou nada").unwrap();
    rig.has_from(dispute.id, Party::Seller, 3).await;
    let case = rig.rests_in(dispute.id, SessionState::EscalationRecommended).await;
    chat_is_read(&rig, &dispute, 1).await;

    let shown = print(&rig, &["disputes", "show", &id, "--json"]).await;
    for name in ["amount_differs", "not_completed", "file_reused", "reference_reused"] {
        assert!(!shown.contains(name), "{name}");
    }
    let shown: Value = serde_json::from_str(&shown).unwrap();
    let [finding] = &shown["findings"].as_array().unwrap()[..] else { panic!("{shown:#}") };
    assert_eq!([&finding["name"], &finding["party"]], ["dated_before_order", "buyer"]);
    let (page, in_words) = (format!("/disputes/{id}"), finding["text"].as_str().unwrap());
    assert!(web.page(&page).await.contains(&format!("class=\"finding\">{in_words}")));
    assert!(print(&rig, &["disputes", "show", &id]).await.contains(in_words));

    let order = case.order().unwrap().id.unwrap().to_string();
    for sought in [&order, &order[..13].to_uppercase(), &OLD_PIX_ID.to_lowercase()] {
        let mut period = tokio::time::interval(Duration::from_millis(100));
        // A reference is indexed a moment after its message.
        let found = tokio::time::timeout(tregua_sim::PATIENCE, async {
            loop {
                period.tick().await;
                if let Some(to) =
                    web.get(&format!("/disputes?id={sought}")).await.headers().get(LOCATION)
                {
                    return to.clone();
                }
            }
        });
        assert_eq!(found.await.expect(sought), page);
    }

    quiet.take_over(&rig.world.solver).unwrap();
    quiet.settle().unwrap();
    rig.rests_in(quiet.id, SessionState::Closed).await;
    let (ended, no_file) = (format!("/disputes/{}", quiet.id), format!("{page}/files/1"));
    let paths = "/ /?show=waiting /?show=lapsed /?show=x /?after=x /?id=1&id=2 /disputes /disputes/x \
                 /disputes?id=zz /report /report?period=x /login /login/x /x";
    for path in paths.split_whitespace().chain([&page, &ended, &no_file].map(String::as_str)) {
        let read = async |language| {
            let request = web.anonymous(path).bearer_auth(TOKEN).header(ACCEPT_LANGUAGE, language);
            english_in(&request.send().await.unwrap().text().await.unwrap())
        };
        assert!(!read("de").await.is_empty(), "{path} is in English by default");
        for language in ["es-VE", "pt-BR"] {
            assert_eq!(read(language).await, [""; 0], "{path} in {language}");
        }
    }
}

/// The English words and internal names that a reader would meet in a page, outside the messages
/// of the parties' channels.
fn english_in(page: &str) -> Vec<String> {
    let mut text = String::new();
    for (tag, after) in page.split('<').filter_map(|piece| piece.split_once('>')) {
        for label in [" title=\"", " aria-label=\"", " placeholder=\"", " data-label=\""] {
            text.extend(
                tag.split(label).skip(1).flat_map(|it| [it.split('"').next().unwrap(), " "]),
            );
        }
        if !tag.contains("translate=\"no\"") {
            text.extend([after, " "]);
        }
    }
    let is_english = |word: &&str| {
        let is_a_name = word.contains('_') && word.contains(char::is_lowercase);
        is_a_name || ENGLISH.split_whitespace().any(|it| it.eq_ignore_ascii_case(word))
    };
    let words = text.split(|c: char| !c.is_alphanumeric() && c != '_');
    words.filter(is_english).map(String::from).collect()
}
