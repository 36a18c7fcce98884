//! The program behind each stand-in. It hands its invocation to the test, whose port is in a file
//! beside it, and does what comes back. That lets a closure in the test script the answers.

use std::{
    env, fs,
    io::{self, BufRead, BufReader, Write},
    net::TcpStream,
    path::Path,
    process::{Command, Stdio, exit},
};

fn main() -> io::Result<()> {
    let args: Vec<String> = env::args().collect();
    let port = fs::read_to_string(Path::new(&args[0]).with_file_name("port"))?;
    let mut test = TcpStream::connect(format!("127.0.0.1:{port}"))?;

    // Fields end with NUL, and start with a letter that says what they are. The input is last.
    let mut fields: Vec<_> = args[1..].iter().map(|arg| format!("a{arg}")).collect();
    fields.extend(
        env::vars_os().map(|(name, value)| format!("e{}={}", name.display(), value.display())),
    );
    fields.push(format!("d{}", env::current_dir()?.display()));
    fields.push(format!("i{}\0", io::read_to_string(io::stdin())?));
    test.write_all(fields.join("\0").as_bytes())?;

    for order in BufReader::new(test).split(0) {
        let order = order?;
        match order.split_first() {
            Some((b'o', bytes)) => {
                io::stdout().write_all(bytes)?;
                io::stdout().flush()?;
            }
            Some((b'e', bytes)) => io::stderr().write_all(bytes)?,
            Some((b'c', _)) => {
                _ = Command::new(&args[0]).arg("--linger").stdin(Stdio::null()).spawn()?
            }
            Some((b'x', b"0")) => return Ok(()),
            _ => break,
        }
    }
    exit(1)
}
