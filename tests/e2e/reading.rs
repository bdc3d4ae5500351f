//! `tregua receipt` with the real Tesseract and Poppler, and the sandbox that they run in.

use std::fs;

use futures::future::join_all;
use serde_json::{Value, json};

use crate::process::{Ended, finish, tregua};

/// Two pictures of one made-up receipt, with raised cents and a balance.
const DARK: &[u8] = include_bytes!("pictures/dark.webp");
const TILTED: &[u8] = include_bytes!("pictures/tilted.jpg");

/// The start of a PNG of 20,000 by 20,000 pixels.
const PIXEL_BOMB: &[u8] =
    b"\x89PNG\r\n\x1a\n\0\0\0\x0dIHDR\0\0\x4e\x20\0\0\x4e\x20\x08\0\0\0\0\xc6\x1b\x19\xe5";

async fn read(file: &[u8], variables: &[(&str, &str)]) -> (Ended, Value) {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("file"), file).unwrap();
    let mut command = tregua(dir.path());
    command.args(["receipt", "file", "--currency", "MXN", "--json"]).envs(variables.to_vec());
    let ended = finish(&mut command).await;
    let json = serde_json::from_str(&ended.stdout).expect(&ended.stderr);
    (ended, json)
}

/// Each page draws `content`, which may use the font `/F` and [`TILTED`] as `/Photo`. Poppler makes up
/// for the missing index.
fn pdf(pages: usize, content: &str, trailer: &str) -> Vec<u8> {
    let kids: String = (0..pages).map(|page| format!("{} 0 R ", 10 + page)).collect();
    let page = "<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 3 0 R/Resources\
        <</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>/XObject<</Photo 4 0 R>>>>>>";
    let each: String =
        (0..pages).map(|at| format!("{} 0 obj\n{page}\nendobj\n", 10 + at)).collect();
    let start = format!(
        "%PDF-1.4\n1 0 obj\n<</Type/Catalog/Pages 2 0 R>>\nendobj\n\
        2 0 obj\n<</Type/Pages/Count {pages}/Kids[{kids}]>>\nendobj\n{each}\
        3 0 obj\n<</Length {}>>\nstream\n{content}\nendstream\nendobj\n\
        4 0 obj\n<</Subtype/Image/Width 684/Height 576/ColorSpace/DeviceGray/BitsPerComponent 8\
        /Filter/DCTDecode/Length {}>>\nstream\n",
        content.len(),
        TILTED.len(),
    );
    let end = format!("\nendstream\nendobj\ntrailer\n<</Root 1 0 R{trailer}>>\n%%EOF\n");
    [start.as_bytes(), TILTED, end.as_bytes()].concat()
}

#[tokio::test]
async fn a_screenshot_a_tilted_scan_and_a_pdf_with_text_read_alike() {
    let text = "BT /F 12 Tf 20 TL 50 700 Td (Transferencia exitosa)' (Monto: $1,850.50)' \
        (Fecha: 14/03/2026 10:15)' (Clave de rastreo: MBAN0100447125)' ET";
    let scan = "340 0 0 286 100 400 cm /Photo Do";
    let expected = json!({
        "amount": "1850.50", "time": "2026-03-14T10:15:00", "references": ["MBAN0100447125"],
        "status": "completed", "result": "read", "cause": null,
    });
    for file in [DARK, &pdf(1, scan, ""), &pdf(1, text, "")] {
        let (ended, json) = read(file, &[]).await;
        assert_eq!((ended.code, &json), (Some(0), &expected), "{}", ended.stderr);
    }
}

#[tokio::test]
async fn a_file_that_cannot_be_read_is_refused_with_its_cause() {
    let key = "ab".repeat(32);
    let lock = format!("/ID[(a)(a)]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O<{key}>/U<{key}>>>");
    let files = [
        // Tesseract would take this for a list of files to read.
        (b"/etc/hostname\n".to_vec(), "unknown_format"),
        (TILTED[..TILTED.len() / 2].to_vec(), "broken"),
        (b"%PDF-1.7 and no more".to_vec(), "broken"),
        (PIXEL_BOMB.to_vec(), "too_many_pixels"),
        (pdf(21, "", ""), "too_many_pages"),
        (pdf(1, "", &lock), "locked"),
    ];
    let readings = join_all(files.iter().map(|(file, _)| read(file, &[]))).await;
    for ((ended, json), (_, cause)) in readings.into_iter().zip(files) {
        assert_eq!(
            (ended.code, &json["cause"], &json["amount"]),
            (Some(1), &json!(cause), &Value::Null)
        );
        assert!(ended.stderr.contains("could not be read: "), "{}", ended.stderr);
    }
}

#[tokio::test]
async fn without_the_tools_a_file_is_not_checked() {
    let (ended, json) = read(DARK, &[("PATH", ""), ("XDG_DATA_HOME", "/nonexistent")]).await;
    assert_eq!((ended.code, &json["result"]), (Some(1), &json!("not_checked")));
    assert!(ended.stderr.contains("Missing: Tesseract, Poppler"), "{}", ended.stderr);
}

/// Bash stands in for a tool that a file has taken over.
#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_tool_in_the_sandbox_reaches_no_network_process_or_file() {
    let dir = tempfile::tempdir().unwrap();
    fs::write(dir.path().join("key"), "secret\n").unwrap();
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let connect = format!("exec 3<>/dev/tcp/127.0.0.1/{}", listener.local_addr().unwrap().port());
    let succeeds = async |is_confined: bool, script: &str| {
        let mut command = tokio::process::Command::new("/bin/bash");
        if is_confined {
            command = tregua(dir.path());
            command.args(["--reader-sandbox", "tool", "/bin/bash"]);
        }
        finish(command.current_dir(dir.path()).args(["-c", script])).await.code == Some(0)
    };
    assert!(succeeds(true, "true").await);

    let mut forbidden = vec![connect.as_str(), "echo >note", "kill -0 $$", "(true)"];
    match tregua_reader::Reader::find().await.hides_files() {
        true => forbidden.push("read -r <key"),
        false => eprintln!("SKIPPED: this kernel has no Landlock, so files are not hidden"),
    }
    for script in forbidden {
        assert!(succeeds(false, script).await && !succeeds(true, script).await, "{script}");
    }
}
