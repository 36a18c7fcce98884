fn main() {
    // The plugin is embedded, and the compiler would not notice a new file in it.
    println!("cargo::rerun-if-changed=../../editors/nvim");
}
