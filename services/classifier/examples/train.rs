//! Trains the built-in classifier, writes its weights, and prints how it does on held-out lines.
//! With `--errors`, it also lists the lines that it gets wrong.

use std::collections::BTreeMap;
use std::error::Error;
use std::path::Path;

use tregua_classifier::builtin::Builtin;
use tregua_classifier::builtin::train::{Corpus, HeldOut, train};
use tregua_domain::facts::Thresholds;

fn main() -> Result<(), Box<dyn Error>> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let trained =
        train(&Corpus::load(&root.join("corpus/train")).map_err(|error| error.to_string())?)?;
    std::fs::write(root.join("builtin/src/weights.bin"), &trained.weights)?;
    let errors = std::env::args().any(|argument| argument == "--errors");
    if errors {
        for case in trained.held_out.iter().filter(|case| is_given(case) != case.holds) {
            let HeldOut { language, text, label, holds, probability } = case;
            let error = if *holds { "missed" } else { "false" };
            println!("{error} {label} {probability:.2} {language} {text}");
        }
    }
    print_scores(&trained.held_out);
    let builtin = Builtin::from_weights(&trained.weights)?;
    println!("weights {}, {} bytes", builtin.hash(), trained.weights.len());
    Ok(())
}

fn is_given(case: &HeldOut) -> bool {
    let at = Thresholds::default();
    case.probability >= if case.label == "fraud" { at.fraud } else { at.fact }
}

fn print_scores(cases: &[HeldOut]) {
    let mut labels = BTreeMap::<&str, BTreeMap<&str, [usize; 3]>>::new();
    for case in cases.iter().filter(|case| matches!(case.language, "en" | "es" | "pt")) {
        let [found, lines, wrong] =
            labels.entry(case.label).or_default().entry(case.language).or_default();
        *found += usize::from(case.holds && is_given(case));
        *lines += usize::from(case.holds);
        *wrong += usize::from(!case.holds && is_given(case));
    }
    println!(
        "Cross-validation, one network at a time: recall (of how many lines), and false alarms"
    );
    for (label, languages) in labels {
        print!("{label:15}");
        for (language, [found, lines, wrong]) in languages {
            print!("   {language} {:.2} ({lines:4}) {wrong:3}", found as f32 / lines as f32);
        }
        println!();
    }
}
