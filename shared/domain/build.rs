fn main() {
    // A new catalog file is embedded without any change to the code.
    println!("cargo::rerun-if-changed=../../prompts/catalogs");
}
