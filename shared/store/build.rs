fn main() {
    // The migrations are embedded, and a new file must be too.
    println!("cargo::rerun-if-changed=../../migrations");
}
