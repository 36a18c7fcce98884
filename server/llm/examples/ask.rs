//! Streams one answer, to try a server by hand: `ask MODEL PROMPT [PROVIDER_URL]`.

use amends_llm::{Catalog, EnvKeys, Request, connect};

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn std::error::Error>> {
    let args: Vec<_> = std::env::args().skip(1).collect();
    let [name, prompt, url @ ..] = &args[..] else {
        return Err("usage: ask MODEL PROMPT [PROVIDER_URL]".into());
    };
    let model = connect(name, url.first().map(String::as_str), &Catalog::default(), &EnvKeys)?;
    let request = Request { max_output_tokens: Some(64), ..Request::new("Be brief.", prompt) };
    let reply = model.complete(&request, &mut |delta| eprintln!("{delta:?}")).await?;
    println!("{}", serde_json::to_string_pretty(&reply)?);
    Ok(())
}
