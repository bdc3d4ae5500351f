//! The core's imports run one way.

use include_dir::{Dir, include_dir};

static SOURCE: Dir = include_dir!("$CARGO_MANIFEST_DIR/src");

const LAYERS: [&str; 5] = ["values", "stored", "decisions", "wording", "step"];

/// The lines of a file that reach a later layer, or go round the layers by a public name.
fn upward<'a>(path: &str, text: &'a str) -> Vec<&'a str> {
    let layer = LAYERS.iter().position(|layer| path.starts_with(&format!("{layer}/"))).unwrap();
    let to_the_root =
        "super::".repeat(path.matches('/').count() + usize::from(!path.ends_with("/mod.rs")));
    // `say!` is in the first layer, but Rust names an exported macro from the crate's root.
    let is_allowed = |rest: &str| {
        rest == "say;" || LAYERS[..=layer].iter().any(|it| rest.starts_with(&format!("{it}::")))
    };
    let reaches_up = |line: &&str| {
        let code = line.split("//").next().unwrap();
        code.contains(&to_the_root) || !code.split("crate::").skip(1).all(is_allowed)
    };
    text.lines().filter(reaches_up).collect()
}

#[test]
fn no_layer_imports_from_a_later_one() {
    let (mut folders, mut files) = (Vec::from_iter(SOURCE.dirs()), 0);
    while let Some(folder) = folders.pop() {
        folders.extend(folder.dirs());
        for file in folder.files() {
            let path = file.path().to_str().unwrap();
            assert_eq!(upward(path, file.contents_utf8().unwrap()), [""; 0], "in {path}");
            files += 1;
        }
    }
    assert!(files > LAYERS.len() && SOURCE.files().count() == 1, "only lib.rs is in no layer");
}

#[test]
fn an_upward_import_is_found_however_it_is_spelt() {
    for line in [
        "use crate::step::step;",
        "use crate::Case;",
        "use crate::{step, values};",
        "super::super::step()",
    ] {
        assert_eq!(upward("stored/case.rs", line), [line]);
    }
    assert!(upward("stored/case.rs", "use crate::values::Time; // not crate::step").is_empty());
}
