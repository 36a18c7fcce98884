//! The public interface, on a small source tree and without Lean.

use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use amends_search::{
    Depth, Embeddings, Error, FoundBy, Hit, Index, Kind, Mode, Origin, Place, Progress, Query,
    Scope, Stage,
};
use tempfile::TempDir;

const BASIC: &str = include_str!("fixtures/Shapes/Basic.lean");
const TWINS: &str = include_str!("fixtures/Shapes/Twins.lean");

struct Tree {
    folder: TempDir,
    index: Index,
}

fn index_of(folder: &TempDir) -> Index {
    let scope = Scope::Source { tree: folder.path().join("tree"), toolchain: None };
    Index::with_cache(scope, &folder.path().join("cache"))
}

/// Updates an index, and returns how many modules it had to read.
fn update(index: &Index) -> usize {
    let read = Mutex::new(0);
    let count = |progress: &Progress| {
        *read.lock().unwrap() += usize::from(progress.stage == Stage::ReadingSources)
    };
    index.update(Depth::Embedded, &count).unwrap();
    read.into_inner().unwrap()
}

impl Tree {
    fn unindexed() -> Tree {
        let folder = tempfile::tempdir().unwrap();
        let tree = Tree { index: index_of(&folder), folder };
        tree.write("Shapes/Basic.lean", BASIC);
        tree.write("Shapes/Twins.lean", TWINS);
        tree
    }

    fn new() -> Tree {
        let tree = Tree::unindexed();
        update(&tree.index);
        tree
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join("tree").join(name)
    }

    fn write(&self, name: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text).unwrap();
    }

    fn names(&self, query: &Query) -> Vec<String> {
        self.index.search(query).unwrap().results.into_iter().map(|hit| hit.name).collect()
    }

    fn find(&self, name: &str, place: Option<Place>) -> Option<Hit> {
        let query = Query { mode: Mode::Name, place, ..Query::new(name) };
        self.index.search(&query).unwrap().results.into_iter().find(|hit| hit.name == name)
    }

    #[track_caller]
    fn get(&self, name: &str) -> Hit {
        self.find(name, None).expect(name)
    }

    fn place(&self, name: &str, text: &str, before: &str) -> Option<Place> {
        Some(Place {
            file: self.path(name),
            text: text.to_owned(),
            offset: text.find(before).unwrap(),
        })
    }
}

#[test]
fn source_text_gives_statements_with_their_variables() {
    let tree = Tree::new();
    let hit = tree.get("Stack.size_flip");
    assert_eq!(hit.signature, "{α : Type u} [DecidableEq α] (s : Stack α) : s.flip.size = s.size");
    assert_eq!((hit.module.as_str(), hit.line, hit.kind), ("Shapes.Basic", 34, Kind::Theorem));
    assert_eq!(hit.uses, 2);
    assert!(tree.get("Stack.flip_flip").is_simp);
    assert_eq!(tree.get("Stack.items").doc, "The entries, newest first.");
    assert_eq!(tree.get("small_of_zero").signature, ": ∀ n : Nat, (n = 0) → n < 1");
    assert_eq!(tree.get("Stack.floor").signature, ": Nat");
    assert_eq!(tree.get("Colour.red").doc, "The hue of blood.");
    assert_eq!(tree.get("Colour.mixed").signature, "(a b : Colour)");
    for absent in ["Stack.commented_out", "Stack.in_a_string", "Stack.secret_size"] {
        assert!(tree.find(absent, None).is_none(), "{absent}");
    }
}

#[test]
fn generated_declarations_are_guessed_and_say_so() {
    let tree = Tree::new();
    let twin = tree.get("AddMonoid.add_zero_left");
    assert_eq!(twin.signature, "{M : Type} [AddCommMonoid M] (a : M) : 0 + -a = -a");
    assert_eq!(
        (twin.doc.as_str(), twin.origin, twin.has_sorry),
        ("Nothing changes by adding zero.", Origin::Guessed, true)
    );
    assert_eq!(tree.get("inf_bot_self").signature, "(a : Set) : a ⊓ ⊥ = ⊥");
    assert_eq!(tree.get("Stack.instInhabited").kind, Kind::Instance);
}

#[test]
fn line_endings_and_a_byte_order_mark_change_nothing() {
    let tree = Tree::new();
    let everything = || {
        serde_json::to_string(
            &tree.index.search(&Query { limit: 100, ..Query::new("stack") }).unwrap(),
        )
        .unwrap()
    };
    let plain = everything();
    tree.write("Shapes/Basic.lean", format!("\u{feff}{}", BASIC.replace('\n', "\r\n")));
    tree.write("Shapes/Twins.lean", format!("\u{feff}{}", TWINS.replace('\n', "\r\n")));
    assert_eq!(update(&tree.index), 2);
    assert_eq!(everything(), plain);
}

#[test]
fn each_kind_of_query_is_detected_and_answered() {
    let tree = Tree::new();
    let cases = [
        ("last in first out container", Mode::Text, "Stack"),
        ("turning a pile over", Mode::Text, "Stack.flip_flip"),
        ("the size of a merge is commutative", Mode::Text, "Stack.size_merge_comm"),
        (r"$a \sqcup \top = \top$", Mode::Text, "sup_top_self"),
        ("last-in contianer", Mode::Text, "Stack"),
        ("size_flip", Mode::Name, "Stack.size_flip"),
        ("Stack.size_marge", Mode::Name, "Stack.size_merge"),
        ("merge_co", Mode::Name, "Stack.size_merge_comm"),
        ("Stack.size, Stack.flip, \"merge\"", Mode::Pattern, "size_merge_flip"),
        ("s t : Stack Nat\n⊢ (s.merge t).size = t.size + s.size", Mode::Goal, "Stack.size_merge"),
    ];
    for (query, mode, name) in cases {
        let answer = tree.index.search(&Query::new(query)).unwrap();
        assert_eq!((answer.mode, answer.results[0].name.as_str()), (mode, name), "{query}");
        assert_eq!(answer.embeddings, Embeddings::NotSetUp);
    }
}

#[test]
fn patterns_match_structure() {
    let tree = Tree::new();
    let cases: [(&str, &[&str]); 8] = [
        ("_ ++ [] = _", &["glue_nil", "old_glue"]),
        ("[] ++ _", &["nil_glue"]),
        ("?a + ?b = ?b + ?a", &["swap_sum"]),
        ("_ ≤ _ → _ < _ → _ < _", &["chain"]),
        ("_ <= _", &["chain"]),
        ("⊢ _ ≤ _", &[]),
        ("length (map _ ?l) = length ?l", &["shuffle"]),
        ("Stack.flip (Stack.flip _)", &["Stack.flip_flip"]),
    ];
    for (pattern, expected) in cases {
        assert_eq!(
            tree.names(&Query { mode: Mode::Pattern, ..Query::new(pattern) }),
            expected,
            "{pattern}"
        );
    }
}

#[test]
fn a_deprecated_name_leads_to_its_replacement() {
    let tree = Tree::new();
    for (old, new) in [("Stack.length_flip", "Stack.size_flip"), ("old_glue", "glue_nil")] {
        let results = tree.index.search(&Query::new(old)).unwrap().results;
        assert_eq!(results[0].deprecated.as_ref().unwrap().replacement.as_deref(), Some(new));
        assert_eq!(
            (results[1].name.as_str(), &results[1].found_by[..]),
            (new, &[FoundBy::Replacement][..])
        );
    }
}

#[test]
fn nothing_at_or_after_the_place_is_seen() {
    let tree = Tree::new();
    let place = tree.place("Shapes/Basic.lean", BASIC, "by simp [merge, size]");
    let earlier = tree.find("Stack.size_flip", place.clone()).unwrap();
    assert_eq!((earlier.available, earlier.uses), (Some(true), 0));
    for later in ["Stack.size_merge", "Stack.size_merge_comm", "size_merge_flip"] {
        assert!(tree.find(later, place.clone()).is_none(), "{later}");
    }
    let mut premises = tree.names(&Query {
        place,
        ..Query::new("s t : Stack α\n⊢ (s.merge t).size = s.size + t.size")
    });
    premises.sort();
    assert_eq!(premises, ["Stack.flip_flip", "Stack.size_flip"]);
    assert!(
        tree.find("Stack.secret_size", tree.place("Shapes/Basic.lean", BASIC, "end Stack"))
            .is_some()
    );
}

#[test]
fn unsaved_text_decides_what_is_available() {
    let tree = Tree::new();
    let text = "import Shapes.Basic\ntheorem fresh_fact : True := trivial\nexample : True := sorry";
    let place = tree.place("New.lean", text, "sorry");
    let import = |name| tree.find(name, place.clone()).unwrap().import;
    assert_eq!([import("fresh_fact"), import("glue_nil")], [None, None]);
    assert_eq!(import("size_merge_flip").as_deref(), Some("Shapes.Twins"));
    assert!(tree.find("fresh_fact", None).is_none());
    let names = tree.names(&Query { place, imported_only: true, ..Query::new("size merge flip") });
    assert!(
        names.contains(&"Stack.size_merge".to_owned())
            && !names.contains(&"size_merge_flip".to_owned())
    );
}

#[test]
fn a_module_sees_only_public_imports() {
    let tree = Tree::unindexed();
    tree.write("Middle.lean", "module\nimport Shapes.Twins\npublic import Shapes.Basic\n");
    update(&tree.index);
    let available =
        |text, name| tree.find(name, tree.place("New.lean", text, "--")).unwrap().available;
    assert_eq!(available("module\nimport Middle\n--", "glue_nil"), Some(true));
    assert_eq!(available("module\nimport Middle\n--", "size_merge_flip"), Some(false));
    assert_eq!(available("import Middle\n--", "size_merge_flip"), Some(true));
}

#[test]
fn a_save_costs_only_the_saved_file() {
    let tree = Tree::new();
    assert_eq!(update(&tree.index), 0);
    tree.write(
        "Shapes/Twins.lean",
        "import Shapes.Basic\ntheorem replaced (l) : l ++ [] = l := glue_nil l",
    );
    assert_eq!(update(&tree.index), 1);
    assert!(tree.find("size_merge_flip", None).is_none());
    assert_eq!((tree.get("replaced").line, tree.get("Stack.size_flip").uses), (2, 1));
    // Enough new files to force a merge.
    for number in 0..8 {
        tree.write(&format!("Extra{number}.lean"), format!("def extra_{number} := 0"));
        update(&tree.index);
    }
    fs::remove_file(tree.path("Extra3.lean")).unwrap();
    assert_eq!(update(&tree.index), 0);
    let present: Vec<_> =
        (0..8).filter(|number| tree.find(&format!("extra_{number}"), None).is_some()).collect();
    assert_eq!(present, [0, 1, 2, 4, 5, 6, 7]);
    assert_eq!(update(&index_of(&tree.folder)), 0);
}

#[test]
fn damage_to_any_file_is_repaired() {
    let Tree { folder, .. } = Tree::new();
    let shard_files = || {
        let entries =
            walkdir::WalkDir::new(folder.path().join("cache")).min_depth(4).sort_by_file_name();
        let paths = entries.into_iter().map(|entry| entry.unwrap().into_path());
        let mut paths: Vec<_> = paths.filter(|path| path.metadata().unwrap().len() > 0).collect();
        paths.sort_by_key(|path| path.extension().map(ToOwned::to_owned));
        paths
    };
    assert!(shard_files().len() > 5);
    for at in 0..shard_files().len() {
        let path = &shard_files()[at];
        let mut bytes = fs::read(path).unwrap();
        let middle = bytes.len() / 2;
        bytes[middle] ^= 0x55;
        fs::write(path, bytes).unwrap();
        let index = index_of(&folder);
        assert_eq!(update(&index), 2, "{path:?}");
        assert_eq!(index.search(&Query::new("glue_nil")).unwrap().results[0].name, "glue_nil");
    }
}

#[test]
fn a_stopped_build_is_done_again() {
    let tree = Tree::unindexed();
    let stop = |progress: &Progress| {
        if progress.stage == Stage::Indexing {
            tree.index.stop();
        }
    };
    std::assert_matches!(tree.index.update(Depth::Source, &stop), Err(Error::Cancelled));
    std::assert_matches!(tree.index.search(&Query::new("stack")), Err(Error::NotReady));
    assert_eq!(update(&index_of(&tree.folder)), 2);
}

#[test]
fn simultaneous_builds_do_the_work_once() {
    let tree = Tree::unindexed();
    let read: usize = std::thread::scope(|scope| {
        let builds = [(); 4].map(|()| scope.spawn(|| update(&index_of(&tree.folder))));
        builds.into_iter().map(|build| build.join().unwrap()).sum()
    });
    assert_eq!(read, 2);
}

#[test]
fn bad_queries_are_refused_with_the_cause() {
    let tree = Tree::new();
    let pattern = |text| Query { mode: Mode::Pattern, ..Query::new(text) };
    let past_the_end = Some(Place { file: tree.path("New.lean"), text: String::new(), offset: 1 });
    let cases = [
        (Query::new(" \n"), "empty"),
        (Query::new("word ".repeat(100_000)), "the limit is 4000"),
        (Query::new("(((;;;"), "no word"),
        (Query { limit: 0, ..Query::new("stack") }, "from 1 to 1000"),
        (Query { place: past_the_end, ..Query::new("stack") }, "past the end"),
        (pattern("(_ + _"), "brackets"),
        (pattern("Stack.size,"), "empty part"),
        (pattern("Stack.flop _"), "did you mean `Stack.flip`"),
    ];
    for (query, cause) in cases {
        let error = tree.index.search(&query).unwrap_err();
        assert!(matches!(&error, Error::Query(text) if text.contains(cause)), "{error}");
    }
    for syntax in [
        "container AND (doc:* OR -\"x\"^2)",
        "container'; DROP TABLE declarations; --",
        "container\0\u{1b}[2J",
    ] {
        assert!(tree.names(&Query::new(syntax)).contains(&"Stack".to_owned()), "{syntax}");
    }
}

#[test]
fn a_goal_that_no_lemma_speaks_of_has_no_premises() {
    let tree = Tree::unindexed();
    tree.write("Logic.lean", "inductive Eq : Prop\ndef lonely (n : Nat) := n\n");
    update(&tree.index);
    assert_eq!(tree.names(&Query::new("⊢ lonely a = a")), [""; 0]);
}

#[test]
fn broken_text_is_neither_a_crash_as_a_file_nor_as_a_query() {
    let tree = Tree::unindexed();
    let both = format!("{BASIC}{TWINS}");
    let cuts: Vec<_> = both.char_indices().map(|(at, _)| at).step_by(7).collect();
    let mut texts: Vec<_> = cuts.windows(9).map(|cuts| both[cuts[0]..cuts[8]].to_owned()).collect();
    texts.extend(
        ["(", "¬", "_ + ", "_ → ", "f _ ", "∀ x, ", "«", "'\\", "|", "@[", "?", "x.1"]
            .map(|piece| piece.repeat(700)),
    );
    for (number, text) in texts.iter().enumerate() {
        tree.write(&format!("Broken{number}.lean"), format!("theorem broken : {text}\n{text}"));
    }
    tree.write("Binary.lean", b"\xff\xfe\0\ntheorem survivor : True := trivial");
    update(&tree.index);
    assert_eq!(tree.get("survivor").module, "Binary");
    for (number, text) in texts.into_iter().rev().enumerate() {
        let modes = [Mode::Auto, Mode::Pattern, Mode::Goal, Mode::Name, Mode::Text];
        for &mode in if number < 12 { &modes[..] } else { &modes[number % 5..=number % 5] } {
            let outcome = tree.index.search(&Query { mode, ..Query::new(&text) });
            assert!(matches!(outcome, Ok(_) | Err(Error::Query(_))), "{text}");
        }
    }
}
