use amends_paper::Error;

use crate::{read, summary};

/// A PDF with these lines on each page. Poppler rebuilds the table of objects that it lacks.
fn pdf(pages: &[&[&str]]) -> String {
    let kids = (0..pages.len()).map(|page| format!("{} 0 R ", 4 + 2 * page)).collect::<String>();
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        format!("<</Type/Pages/Count {}/Kids[{kids}]>>", pages.len()),
        "<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>".to_owned(),
    ];
    for lines in pages {
        let lines = lines.iter().map(|line| format!("({line})' ")).collect::<String>();
        let text = format!("BT /F 10 Tf 12 TL 50 750 Td {lines}ET");
        let resources = "/MediaBox[0 0 612 792]/Resources<</Font<</F 3 0 R>>>>";
        objects.push(format!(
            "<</Type/Page/Parent 2 0 R{resources}/Contents {} 0 R>>",
            objects.len() + 2
        ));
        objects.push(format!("<</Length {}>>\nstream\n{text}\nendstream", text.len()));
    }
    let objects =
        objects.iter().zip(1..).map(|(object, id)| format!("{id} 0 obj\n{object}\nendobj\n"));
    format!("%PDF-1.4\n{}trailer\n<</Root 1 0 R>>\n%%EOF\n", objects.collect::<String>())
}

#[test]
fn statements_are_found_by_their_headings() {
    let pages: [&[&str]; 2] = [
        &[
            "This note is about even numbers, and all that it has to say is found in",
            "Theorem 2. We start with a lemma.",
            "Lemma 1.1 (Doubling). Twice a number is even.",
            "Proof. Clear. The same argument, which we do not write out again, gives",
            "Lemma 1.2. Four times a number is even.",
        ],
        &[
            "Theorem 2. The sum of even numbers is even.",
            "Proof. Apply Lemma 1.1 to the halves.",
            "Corollary (Zero). It is even.",
        ],
    ];
    let paper = read(&[("-a b.pdf", &pdf(&pages))], "-a b.pdf").unwrap();
    let expected = [
        "Lemma (Doubling) [lemma-1.1]: Twice a number is even. ∎ Clear. The same argument, which we do not write out again, gives",
        "Lemma [lemma-1.2]: Four times a number is even.",
        "Theorem [theorem-2]: The sum of even numbers is even. ∎ Apply Lemma 1.1 to the halves.",
        "Corollary (Zero): It is even.",
    ];
    assert_eq!(summary(&paper), expected);
    assert_eq!(paper.statements[2].body.place.to_string(), "-a b.pdf, page 2");
    assert_eq!(paper.statements[2].needs().collect::<Vec<_>>(), ["lemma-1.1"]);
    assert_eq!(paper.poor_extraction, None);
}

#[test]
fn a_scan_and_a_broken_file_are_named() {
    let scan = read(&[("a.pdf", &pdf(&[&[], &["7"]]))], "a.pdf").unwrap();
    assert!(scan.poor_extraction.unwrap().starts_with("2 of its 2 pages have almost no text"));
    std::assert_matches!(read(&[("a.pdf", "<html>")], "a.pdf"), Err(Error::Pdf(..)));
}
