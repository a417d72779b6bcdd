//! Every file may say that it is in format version 1, and a later version is refused by name.

use formats::{Error, Notation, Report, Status, Worker};

type Command = fn(&str, &mut Worker) -> Result<Report, Error>;

fn with(keys: &str, object: &str) -> String {
    object.replacen('{', &format!("{{{keys}, "), 1)
}

#[test]
fn problems_and_results() {
    let table: [(Command, &str); 4] = [
        (|problem, worker| formats::solve(problem, Notation::Json, worker), "pugh.json"),
        (formats::check, "illegal2d.json"),
        (formats::deps, "kernels/lu.json"),
        (formats::race, "launches/tail-mask.json"),
    ];
    let worker = &mut Worker::default();
    for (command, path) in table {
        let problem = formats::file::read(format!("{}/../testdata/{path}", env!("CARGO_MANIFEST_DIR"))).unwrap();
        let result = command(&problem, worker).unwrap();
        assert_eq!(command(&with(r#""version": 1"#, &problem), worker).unwrap().text(), result.text());
        let audit = formats::verify(&problem, Notation::Json, &with(r#""Version": 1"#, result.text()), worker);
        assert_eq!(audit.unwrap().status(), Status::Fine, "{path}");

        let later = r#""Novelty": [], "Version": 2"#;
        let refusals = [
            command(&with(later, &problem), worker),
            formats::verify(&with(later, &problem), Notation::Json, result.text(), worker),
            formats::verify(&problem, Notation::Json, &with(later, result.text()), worker),
        ];
        for refusal in refusals.map(|refusal| refusal.unwrap_err().to_string()) {
            assert!(refusal.contains("format version 2"), "{path}: {refusal}");
        }
    }
}
