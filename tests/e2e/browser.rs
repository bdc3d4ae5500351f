//! The scene for `tests/browser/test_phone.py`: a dispute, its alert, and the solver's Mostro client.

use std::process::Stdio;

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::Command;
use tregua_sim::{Blossom, Dm, PATIENCE, Trade, TradeChat, World};

use crate::console::Web;
use crate::phone::Phone;
use crate::rig::{ROLES, Rig};

const CONSOLE: &str = "http://console.test";
const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/browser/test_phone.py");

/// It is not for the amount of the order below.
const RECEIPT: &[u8] = include_bytes!("../../services/tregua/src/commands/demo/receipt.png");

#[tokio::test(flavor = "multi_thread")]
#[ignore = "it needs Chromium and Tesseract; `make test-browser` runs it"]
async fn a_spanish_speaking_solver_goes_from_an_alert_through_login_to_a_receipt() {
    let webhook = Phone::start(|_, _| "").await;
    let blossom = Blossom::start().await.unwrap();
    let settings = format!(
        r#"console.url = "{CONSOLE}"
        evidence = {{ allowed_hosts = ["{}"], ca_file = "ca.pem" }}
        alerts = [{{ kind = "webhook", url = "{}", language = "es" }}]"#,
        blossom.host(),
        webhook.url
    );
    let mut rig = Rig::prepare(World::start().await.unwrap(), &settings).await;
    rig.edit_config(|text| text.replace(r#""write""#, r#""write", language = "es""#));
    std::fs::write(rig.dir.path().join("ca.pem"), blossom.authority()).unwrap();
    let web = Web::run(&mut rig, &ROLES.join(",")).await;

    rig.greeted("MXN").await;
    let trade = Trade {
        fiat_code: "ARS".into(),
        fiat_amount: 210_000,
        payment_method: "CBU".into(),
        ..Trade::default()
    };
    let dispute = rig.world.node.open(trade).unwrap();
    tokio::try_join!(dispute.buyer.next(), dispute.seller.next()).unwrap();
    let chat = TradeChat::of(&dispute, &rig.world.relay).unwrap();
    chat.say("hola, ¿me pasás tu CBU?").unwrap();
    let blob = dispute.buyer.encrypt(RECEIPT).unwrap();
    let address = blossom.upload(blob.clone());
    dispute.buyer.attach(&address, "comprobante.png", "image/png", &blob).unwrap();
    dispute.buyer.say(&format!("Tu clave compartida: {}", chat.key())).unwrap();
    dispute.buyer.say("ya pagué, transferí a las 14:05 por CBU, operación 88412907").unwrap();
    dispute.seller.say("revisé el home banking y no llegó nada").unwrap();
    let alert = webhook.call(1).await.body;
    rig.at_rest(dispute.id, |case| !case.findings().is_empty()).await;

    let mut phone = Command::new(std::env::var("PYTHON").unwrap_or("python3".into()));
    phone.arg(SCRIPT).env("ALERT_LINK", link_in(&alert));
    phone.env("CONSOLE_HOST", web.url.replace("http://", "console.test "));
    let phone = phone.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
    let mut phone = phone.spawn().unwrap();
    let mut typed = BufReader::new(phone.stdout.take().unwrap()).lines();
    let command = typed.next_line().await.unwrap().expect("the login page to name a command");
    rig.world.solver.send(&command).unwrap();
    let is_answer = |dm: &Dm| dm.subject == "login";
    let answer = rig.world.solver.wait_until("a link", PATIENCE, is_answer).await.unwrap();
    let link = format!("{}\n", link_in(&answer.body));
    phone.stdin.take().unwrap().write_all(link.as_bytes()).await.unwrap();
    assert!(phone.wait().await.unwrap().success());

    let visits = rig.store.views().visits(None, 99).await.unwrap();
    assert!(visits.iter().any(|visit| visit.solver.is_some() && visit.file.is_some()));
}

fn link_in(text: &str) -> &str {
    let link = &text[text.find(CONSOLE).unwrap_or_else(|| panic!("no link in {text}"))..];
    link.split(|c: char| c.is_whitespace() || c == '"' || c == '\\').next().unwrap()
}
