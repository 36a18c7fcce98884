//! Serves the rules in a folder until it is killed, for trying an editor by hand.
//! It prints the table that makes the model `m` in a config file.

use amends_mock_providers::{Mock, Script, Wire};

fn main() {
    let folder = std::env::args_os().nth(1).expect("usage: scripted FOLDER");
    let mock = Mock::start(Wire::Anthropic, Script::from_folder(folder.into()));
    println!("{}prices = {{ input = 2.0, output = 10.0 }}", mock.model_table("m"));
    loop {
        std::thread::park();
    }
}
