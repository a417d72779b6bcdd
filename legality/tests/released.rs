//! A program written against release 0.1.0, which every later release must compile and pass.
//!
//! It is never edited to fit a change: if it fails, the change breaks users. So it names every public
//! item, matches exhaustive enums without a wildcard, and spells out every field of exhaustive structs.
//! It leaves alone what may change: wording, which of several witnesses is named, and what is undecided.

#![allow(clippy::all, deprecated, reason = "a new lint is no cause to edit it")]

use legality::omega::{self, Formula, Int, Limits, Outcome, Proof, Scope, Solver, Stop, System, Term, Var};
use legality::{
    Access, Affine, AffineSchedule, Breach, Candidate, Certificate, Certified, Checker, Dependence, Dependences,
    Disjunct, Distance, Error, Instance, Kind, Loop, Nest, Notation, Prepared, Program, ProgramBuilder, Reference,
    Refutation, Rejection, Repair, Schedule, Site, Statement, Step, Steps, Verdict, Witness,
};
use std::borrow::{BorrowMut, Cow};
use std::fmt::{Debug, Display};
use std::hash::Hash;
use std::panic::{RefUnwindSafe, UnwindSafe};

/// Compiles only if each type has the traits.
macro_rules! implements {
    ([$($bounds:tt)*]: $($Type:ty),+) => {{
        fn has<T: $($bounds)*>() {}
        $(has::<$Type>();)+
    }};
}

fn ints<const N: usize>(numbers: [i64; N]) -> Vec<Int> {
    numbers.map(Int::from).to_vec()
}

fn site(statement: usize, reference: usize) -> Site {
    Site { statement, reference }
}

fn is_legal(verdict: Verdict) -> Option<bool> {
    match verdict {
        Verdict::Legal => Some(true),
        Verdict::Illegal(witness) => {
            let _: Box<Witness> = witness;
            Some(false)
        }
        Verdict::Unknown(stop) => {
            let _: Stop = stop;
            None
        }
    }
}

/// `A[5i + j] = …`, whose rows overlap in one element.
fn overlapping_rows() -> Nest {
    Nest::new([0..=1, 0..=5]).access(Access::write("A").index([5, 1], 0))
}

/// `A[i] = A[i - 1] + A[i + 1]`, repeated.
fn stencil() -> Program {
    let builder: ProgramBuilder = Program::builder(["T", "N"]).assume("N >= 0");
    let builder = builder.statement("S", ["t", "i"]).domain("0 <= t < T and 0 < i < N").order(["t", "i"]);
    builder.writes("A[i]").reads("A[i - 1]").reads("A[i + 1]").build().unwrap()
}

/// One loop fills `B`, and the next reads it one element ahead.
fn two_loops() -> Program {
    let fill = Program::builder(["N"]).statement("fill", ["i"]).domain("0 <= i < N").order(["0", "i"]).writes("B[i]");
    fill.statement("use", ["i"]).domain("0 <= i < N - 1").order(["1", "i"]).reads("B[i + 1]").build().unwrap()
}

#[test]
fn types_keep_their_traits() {
    implements!([Clone + Debug + Eq + Send + Sync + Unpin + UnwindSafe + RefUnwindSafe + 'static]:
        Access, Affine, AffineSchedule, Breach, Certificate, Certified, Dependence, Dependences, Disjunct, Distance,
        Error, Instance, Kind, Loop, Nest, Program, Reference, Refutation, Rejection, Repair, Schedule, Site,
        Statement, Step, Steps, Verdict, Witness);
    implements!([Clone + Debug + Send + Sync]: ProgramBuilder);
    implements!([Debug + Send + Sync + UnwindSafe + RefUnwindSafe + 'static]: Prepared);
    implements!([Debug + Send + Sync]: Checker<'static>, Checker<'static, Solver>, Checker<'static, &'static mut Solver>);
    implements!([Copy + Hash]: Breach, Disjunct, Kind, Site);
    implements!([Ord]: Kind, Site);
    implements!([Hash]: Affine, Schedule);
    implements!([Default]: Affine, Nest, Steps);
    implements!([Display]: Disjunct, Kind, Witness);
    implements!([std::error::Error]: Error, Rejection);
    implements!([From<Error>]: Rejection);
    implements!([From<Result<Option<Witness>, Stop>>]: Verdict);
    implements!([Candidate]: Schedule, AffineSchedule, Steps, &Steps, &&Schedule, &dyn Candidate);
    implements!([Notation<Term>]: Term, &str, &String, String);
    implements!([Notation<Formula>]: Formula, &str, &String, String);
    implements!([Notation<Reference>]: Reference, &str, &String, String);
}

#[test]
fn nests_and_tilings_are_plain_data() {
    let mut nest = overlapping_rows();
    let Nest { loops, accesses, .. } = &nest;
    assert_eq!(loops, &vec![0_i64..=1, 0..=5]);
    let Access { statement, array, is_write, subscripts, .. } = &accesses[0];
    assert_eq!((statement.as_str(), array.as_str(), *is_write), ("", "A", true));
    assert_eq!(subscripts, &vec![Affine { coefficients: vec![5_i64, 1], constant: 0_i64 }]);

    let mut read = Access::read(String::from("A")).index(vec![0, 0], 3);
    read.statement = "later".into();
    nest.accesses.push(read);
    let program: Program = nest.program().unwrap();
    assert_eq!(program.statements()[0].name(), "S");
    assert_eq!(program.statements()[0].iters(), ["i0", "i1"]);
    assert_eq!(program.statements()[0].references().len(), 2);

    let Schedule { sizes, perm, .. } = Schedule::tiled([2, 3]);
    assert_eq!((sizes, perm), (vec![2_i64, 3], vec![0_usize, 2, 1, 3]));
    assert_eq!(Schedule::interleaved(vec![2, 3]), Schedule::new([2, 3], [0, 1, 2, 3]));
    assert_eq!(Schedule::tiled([2, 2]).key(&[1, -5]), Ok(vec![0, -3, 1, 1]));
}

#[test]
fn a_witness_names_the_broken_pair() {
    let (nest, schedule) = (overlapping_rows(), Schedule::tiled([2, 2]));
    assert_eq!(legality::analyze(&nest, &Schedule::interleaved([2, 2])), Ok(Verdict::Legal));
    let verdict = legality::analyze(&nest, &schedule).unwrap();
    assert!(!verdict.is_known_legal());

    // There is only one pair.
    let witness: &Witness = verdict.witness().unwrap();
    let Witness { src, dst, params, element, kind, breach, keys, .. } = witness.clone();
    assert_eq!(src, Instance { site: site(0, 0), iter: ints([0, 5]) });
    assert_eq!(dst, Instance { site: site(0, 0), iter: ints([1, 0]) });
    assert_eq!((&params, element, keys), (&ints([]), ints([5]), [ints([0, 2, 0, 1]), ints([0, 0, 1, 0])]));
    assert_eq!((kind, breach), (Kind::Output, Breach::Reversed(1)));
    assert_eq!((witness.array(), witness.distance(), witness.direction()), ("A", ints([1, -5]), "+-".to_owned()));
    assert!(!witness.to_string().is_empty());

    let program: &Program = witness.program();
    assert_eq!(program.confirm(&schedule, &params, src.clone(), dst.clone()).as_ref(), Ok(witness));
    let Err(Rejection::Witness(cause)) = program.confirm(&schedule, &params, dst, src) else { panic!() };
    let _: &'static str = cause;

    assert_eq!(Verdict::from(Ok(Some(witness.clone()))), verdict);
    assert_eq!(Verdict::from(Ok(None)), Verdict::Legal);
    assert_eq!(Verdict::from(Err(Stop::Steps)), Verdict::Unknown(Stop::Steps));
    for kind in [Kind::Flow, Kind::Anti, Kind::Output] {
        let name = match kind {
            Kind::Flow => "flow",
            Kind::Anti => "anti",
            Kind::Output => "output",
        };
        assert_eq!(kind.to_string(), name);
    }
    assert!(Kind::Flow < Kind::Anti && Kind::Anti < Kind::Output);
}

/// A user's own notation: a name alone.
struct Named(&'static str);

impl Notation<Term> for Named {
    fn read(self, mut scope: impl Scope) -> Result<Term, omega::Error> {
        Ok(scope.name(self.0).unwrap())
    }
}

#[test]
fn programs_are_built_from_text_or_terms() {
    let (n, i) = (Var::at(0), Var::at(1));
    let builder = Program::builder(vec![String::from("N")]).assume(n.at_least(1));
    let builder = builder.statement(String::from("S"), ["i"]).domain(i.at_least(0)).domain(String::from("i < N"));
    let builder = builder.order([Named("i")]).writes(Reference::element("A", [Term::from(i)]).written_as("*p"));
    let text = String::from("A[i - 1]");
    let program = builder.reads(&text).build().unwrap();

    let params: &[String] = program.params();
    assert_eq!(params, ["N"]);
    assert_eq!(program.assumption().evaluate(&ints([0])), Some(false));
    assert_eq!(program.assuming("N <= 5").unwrap().assumption().evaluate(&ints([6])), Some(false));
    assert_eq!((program.find("S"), program.names(0)), (Ok(0), vec!["N", "i"]));
    assert_eq!([program.text(site(0, 0)), program.text(site(0, 1))], ["*p", "A[i - 1]"]);
    assert_eq!(program.reference(site(0, 2)), None);

    let statement: &Statement = &program.statements()[0];
    assert_eq!(statement.order(), [Term::from(i)]);
    assert_eq!([2, 3].map(|i| statement.domain().evaluate(&ints([3, i]))), [Some(true), Some(false)]);
    let read: &Reference = &statement.references()[1];
    assert_eq!((read.array(), read.subscripts(), read.is_write()), ("A", &[i - 1][..], false));
}

#[test]
fn bad_input_is_an_error() {
    let Err(Error::Notation { place, error }) = Program::builder(["N"]).assume("N >=").build() else { panic!() };
    let _: (String, omega::Error) = (place, error);
    let Err(Error::Invalid { place, cause }) = Schedule::tiled([0]).key(&[1]) else { panic!() };
    let _: (String, String) = (place, cause);
    let Err(Error::TooLarge { what, limit }) = Nest::new(vec![0..=1; 100_000]).program() else { panic!() };
    let _: (&'static str, usize) = (what, limit);

    let program = stencil();
    assert!(program.find("missing").is_err());
    assert!(program.prepare().unwrap().checker().check(&AffineSchedule::new(&program)).is_err());
    assert!(matches!(program.prepare().unwrap().verify(&Schedule::tiled([2]), &[]), Err(Rejection::Input(_))));
}

/// A user's own kind of schedule.
struct Unchanged;

impl Candidate for Unchanged {
    fn keys(&self, program: &Program) -> Result<Cow<'_, AffineSchedule>, Error> {
        Ok(Cow::Owned(AffineSchedule::original(program)))
    }
}

fn check_with<S: BorrowMut<Solver>>(checker: &mut Checker<'_, S>, schedule: &dyn Candidate) -> Option<bool> {
    is_legal(checker.check(&schedule).unwrap())
}

#[test]
fn checkers_take_any_schedule_and_solver() -> Result<(), Error> {
    let program = two_loops();
    let fused = |key: &str| AffineSchedule::new(&program).order("fill", ["i"])?.order("use", [key]);
    let mut solver = Solver::default();
    let prepared: Prepared = program.prepare_with(&mut solver)?;
    assert_eq!(prepared.program(), &program);
    assert_eq!(check_with(&mut prepared.checker(), &Unchanged), Some(true));
    assert_eq!(check_with(&mut prepared.checker_with(&mut solver), &fused("i")?), Some(false));
    assert_eq!(check_with(&mut prepared.checker_with(Box::new(solver)), &fused("i + 1")?), Some(true));
    let starved = Solver::new(Limits::default().steps(0));
    assert_ne!(prepared.checker_with(starved).check(&fused("i")?)?, Verdict::Legal);
    let on_a_thread = std::thread::scope(|scope| scope.spawn(|| prepared.checker().check(&Unchanged)).join());
    assert_eq!(on_a_thread.unwrap()?, Verdict::Legal);

    let witnesses: Result<Vec<Witness>, Stop> = prepared.checker().witnesses(&fused("i")?)?;
    let pairs: Vec<_> = witnesses.unwrap().iter().map(|it| (it.src.site, it.dst.site, it.kind)).collect();
    assert_eq!(pairs, [(site(0, 0), site(1, 0), Kind::Flow)]);
    assert_eq!(is_legal(prepared.checker().brute_force(&fused("i")?, &ints([1]))?), Some(true));
    assert_eq!(is_legal(prepared.checker().brute_force(&fused("i")?, &ints([2]))?), Some(false));

    let marked = AffineSchedule::original(&program).parallel([1]).parallel_in("use", [0])?;
    assert_eq!(marked.key(1), program.statements()[1].order());
    assert_eq!((marked.parallel_positions(0), marked.parallel_positions(1).len()), (&[1][..], 2));
    assert_eq!(prepared.checker().check(&marked)?, Verdict::Legal);

    let program = stencil();
    let breach = |schedule: AffineSchedule| {
        program.prepare().unwrap().checker().check(&schedule).unwrap().witness().unwrap().breach
    };
    assert_eq!(breach(AffineSchedule::original(&program).parallel([1])), Breach::Parallel(1));
    assert_eq!(breach(AffineSchedule::new(&program).order("S", ["t"])?), Breach::Tied);
    Ok(())
}

#[test]
fn steps_name_loops() -> Result<(), Error> {
    let built = Steps::new().tile([("t", 4)]).interchange(["t", "i"]).skew("i", "t", 1).shift("i", 2);
    let built = built.reverse("i").fuse(["i"]).distribute("i").parallel("i").only(["S"]);
    let steps = [
        Step::Tile(vec![("t".into(), 4)]),
        Step::Interchange(vec!["t".into(), "i".into()]),
        Step::Skew("i".into(), "t".into(), 1),
        Step::Shift("i".into(), 2),
        Step::Reverse("i".into()),
        Step::Fuse(vec!["i".into()]),
        Step::Distribute("i".into()),
        Step::Parallel("i".into()),
    ];
    assert_eq!(built, steps.iter().cloned().fold(Steps::default(), Steps::then).only(["S"]));
    assert_eq!(built.iter().last(), Some((&steps[7], &["S".to_owned()][..])));

    let check = |program: Program, steps: Steps| program.prepare()?.checker().check(&steps).map(is_legal);
    let tiles = [("t", 32), ("i", 32)];
    assert_eq!(check(stencil(), Steps::new().tile(tiles))?, Some(false));
    assert_eq!(check(stencil(), Steps::new().skew("i", "t", 1).tile(tiles))?, Some(true));
    assert_eq!(check(two_loops(), Steps::new().fuse(["i"]))?, Some(false));
    assert_eq!(check(two_loops(), Steps::new().shift("i", 1).only(["use"]).fuse(["i"]))?, Some(true));
    assert_eq!(Steps::new().reverse("t").keys(&stencil())?.key(0), [-Term::from(Var::at(2)), Var::at(3).into()]);
    Ok(())
}

#[test]
fn certificates_verify_and_disjuncts_are_listed() -> Result<(), Error> {
    let nest = Nest::new([1..=100]).access(Access::write("A").index([1], 0)).access(Access::read("A").index([1], -1));
    let (prepared, legal, illegal) = (nest.program()?.prepare()?, Schedule::tiled([4]), Schedule::new([4], [1, 0]));
    let Certified { verdict, certificate, .. } = prepared.checker().prove(&legal)?;
    assert_eq!(verdict, Verdict::Legal);
    let certificate: Vec<Refutation> = certificate.unwrap();
    assert_eq!(prepared.verify(&legal, &certificate), Ok(()));
    assert!(prepared.verify(&illegal, &certificate).is_err());
    assert_eq!(prepared.checker().prove(&illegal)?.certificate, None);

    let Err(Rejection::Uncovered(Disjunct { src, dst, level, breach })) = prepared.verify(&legal, &[]) else {
        panic!()
    };
    let _: (Site, Site, usize, Option<Breach>) = (src, dst, level, breach);
    let emptied = |Refutation { disjunct, cases, proof: _ }| {
        let cases: Vec<(usize, usize)> = cases;
        Refutation { disjunct, cases, proof: Proof::new(Vec::new()) }
    };
    let forged: Certificate = certificate.into_iter().map(emptied).collect();
    let Err(Rejection::Proof(disjunct, error)) = prepared.verify(&legal, &forged) else { panic!() };
    let _: (Disjunct, omega::ProofError) = (disjunct, error);

    fn sent<T: Send>(value: T) -> T {
        value
    }
    let listed: Vec<(Disjunct, System)> = sent(prepared.disjuncts(&legal)?).collect();
    assert_eq!(listed.iter().map(|(_, system)| system.solve()).collect::<Vec<_>>(), vec![Outcome::Unsat; 9]);
    assert_eq!(listed[0].0, Disjunct { src: site(0, 0), dst: site(0, 0), level: 0, breach: Some(Breach::Reversed(0)) });
    assert!(prepared.disjuncts(&illegal)?.any(|(_, system)| matches!(system.solve(), Outcome::Sat(_))));
    Ok(())
}

#[test]
fn advice_is_given() -> Result<(), Error> {
    let at = |access: Access, i, j| access.index([1, 0], i).index([0, 1], j);
    let nest = Nest::new([0..=99, 0..=99]).access(at(Access::write("A"), 0, 0)).access(at(Access::read("A"), -1, 1));
    let prepared = nest.program()?.prepare()?;
    let found: Result<Dependences, Stop> = prepared.checker().dependences();
    assert_eq!(found.as_ref().unwrap().directions(), ["+-"]);
    let Dependences { list, loops, bands, .. } = found.unwrap();
    assert_eq!((list.len(), bands), (1, Vec::<Vec<usize>>::new()));
    let Loop { name, position, statements, is_parallel, .. } = loops[1].clone();
    assert_eq!((name.as_str(), position, statements, is_parallel), ("i1", 1, vec![0], true));
    let Dependence { src, dst, kind, loops, directions, distance, is_loop_independent, .. } = list[0].clone();
    assert_eq!((src, dst, kind, is_loop_independent), (site(0, 0), site(0, 1), Kind::Flow, false));
    assert_eq!((loops, directions), (vec![0, 1], vec!["+-".to_owned()]));
    assert_eq!(distance, [1, -1].map(|step| Distance { min: Some(Int::from(step)), max: Some(Int::from(step)) }));

    let nearest: Result<Schedule, Stop> = prepared.checker().nearest_legal(&Schedule::tiled([8, 8]))?;
    assert_eq!(nearest, Ok(Schedule::interleaved([8, 8])));

    let prepared = stencil().prepare()?;
    let repair: Result<Option<Repair>, Stop> = prepared.checker().repair(&Steps::new().tile([("t", 8), ("i", 8)]))?;
    let Repair { schedule, steps, .. } = repair.unwrap().unwrap();
    assert_ne!(steps, Steps::new());
    assert_eq!(prepared.checker().check(&schedule)?, Verdict::Legal);

    let condition: Result<Formula, Stop> = two_loops().prepare()?.checker().conditions(&Steps::new().fuse(["i"]))?;
    assert_eq!([1, 2].map(|n| condition.as_ref().unwrap().evaluate(&ints([n]))), [Some(true), Some(false)]);
    Ok(())
}

#[cfg(feature = "c")]
mod c {
    use super::*;
    use legality::c::{
        Conflict, Excerpt, Finding, Judgement, Location, Obstacle, PreprocessError, Preprocessor, Scop, Source,
        VECTOR_OFFSET,
    };
    use std::path::{Path, PathBuf};

    const TEXT: &str = "# 1 \"kernel.c\"
void scale(int n, double *a) {
    #pragma omp parallel for
    for (int i = 0; i < n; i++) a[i] = 2 * a[i];
}
void scan(int n, double *a) {
    #pragma omp parallel for
    for (int i = 1; i < n; i++) a[i] = a[i - 1];
}
void ahead(int n, int k, double *a) {
    #pragma omp parallel for
    for (int i = 0; i < n; i++) a[i] = a[i + k];
}
void copy(int n, double *a, double *b) {
    #pragma scop
    for (int i = 0; i < n; i++) a[i] = b[i];
    #pragma endscop
}
void unfinished(int n, double *a) {
    #pragma scop
    for (int i = 0; i < n; i++) a[i] = 0;
}
";

    fn is_legal(judgement: &Judgement) -> Option<bool> {
        match judgement {
            Judgement::Legal(assumptions) => {
                let _: &Vec<String> = assumptions;
                Some(true)
            }
            Judgement::Illegal(conflict) => {
                let _: Box<Conflict> = conflict.clone();
                Some(false)
            }
            Judgement::Unknown(Obstacle { excerpt, cause, stop, .. }) => {
                let _: (&Excerpt, &String, &Option<Stop>) = (excerpt, cause, stop);
                None
            }
        }
    }

    #[test]
    fn types_keep_their_traits() {
        implements!([Clone + Debug + Eq + Send + Sync + 'static]: Conflict, Excerpt, Judgement, Location, Obstacle);
        implements!([Clone + Debug + Send + Sync + 'static]: Finding, Preprocessor, Scop);
        implements!([Debug + Send + Sync]: Source<'static>);
        implements!([Default]: Preprocessor);
        implements!([std::error::Error + Send + Sync + 'static]: PreprocessError);
        assert_eq!(VECTOR_OFFSET, "vector_offset");
    }

    #[test]
    fn directives_are_judged() -> Result<(), Error> {
        let source: Source<'_> = Source::new(TEXT);
        let findings: Vec<Finding> = source.check(&[], &mut Solver::default())?;
        let verdicts: Vec<_> = findings.iter().map(|finding| is_legal(&finding.judgement)).collect();
        assert_eq!(verdicts, [Some(true), Some(false), Some(false)]);
        let assumed = source.check(&["k = 0".to_owned()], &mut Solver::default())?;
        assert_eq!(is_legal(&assumed[2].judgement), Some(true));

        let Finding { directives, judgement, hints, notes, model, .. } = findings[1].clone();
        let _: (Vec<String>, Vec<String>, Option<(Program, AffineSchedule)>) = (hints, notes, model);
        let Excerpt { location: Location { file, line, .. }, text, .. } = directives[0].clone();
        assert_eq!((file.as_str(), line), ("kernel.c", 6_usize));
        assert!(text.contains("parallel for"));
        let Judgement::Illegal(conflict) = judgement else { panic!() };
        let Conflict { witness, element, accesses, is_race, .. } = *conflict;
        let _: (&Witness, &Vec<Int>, &[Excerpt; 2]) = (&witness, &element, &accesses);
        assert_eq!((witness.array(), element.len(), is_race), ("a", 1, true));
        assert_eq!(accesses.map(|access| access.location.line), [7, 7]);

        let starved = source.check(&[], &mut Solver::new(Limits::default().steps(0)))?;
        assert_ne!(is_legal(&starved[1].judgement), Some(true));
        Ok(())
    }

    #[test]
    fn regions_become_programs() -> Result<(), Error> {
        let scops: Vec<Scop> = Source::new(TEXT).scops(&[], &mut Solver::default())?;
        let Scop { location, program, .. } = scops[0].clone();
        let program: Result<Program, Vec<Obstacle>> = program;
        assert_eq!(location.line, 14);
        assert_eq!(program.unwrap().prepare()?.checker().check(&Steps::new().parallel("i"))?, Verdict::Legal);
        assert!(scops[1].program.is_err());
        Ok(())
    }

    #[test]
    fn the_preprocessor_runs() {
        let missing = Preprocessor::new("no-such-compiler").run(Path::new("kernel.c"));
        let Err(PreprocessError::Missing(compiler, error)) = missing else { panic!() };
        assert_eq!((compiler.as_str(), error.kind()), ("no-such-compiler", std::io::ErrorKind::NotFound));
        assert!(!PreprocessError::TooLarge.to_string().is_empty());

        let preprocessor = Preprocessor::default().args(["-DSIZE=41"]).directory(PathBuf::from("."));
        let text: String = preprocessor.run_text(Path::new("kernel.c"), "int a[SIZE];").unwrap();
        assert!(text.contains("a[41]"));
        let Err(PreprocessError::Failed(said)) = preprocessor.run_text(Path::new("kernel.c"), "#error refused") else {
            panic!()
        };
        assert!(said.contains("refused"));
    }
}
