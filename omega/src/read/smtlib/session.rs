//! Runs the commands of a script, one at a time.
//!
//! `(assert (< (/ x 2) 0))` is refused, and the script goes on. A later check may still be `unsat`, since
//! one more assertion would not change that. But it cannot be `sat` until the refused one is popped.

use super::builder::{Sort, TOO_LARGE};
use super::channel::{Channel, Open};
use super::elaborate::{Elaborator, Mode};
use super::operator::is_built_in;
use super::query::{self, Refutation};
use super::reply::{Doubt, Reply, unsupported};
use super::settings::{self, Settings};
use super::syntax::{COMMANDS, Expr, Kind, Tree, tidy};
use super::{reader::Reader, stack::Stack};
use crate::{Error, Formula, Model, Names, Outcome, Solver, System};

/// What the last check found, while the assertions stay as they were.
#[derive(Debug)]
enum Checked {
    Sat(Model),
    Unsat(Refutation),
    Unknown(Doubt),
}

/// A dialogue in SMT-LIB: text goes in, in pieces of any size, and replies come out.
///
/// ```
/// use omega::Solver;
/// use omega::smtlib::{Reply, Session};
///
/// let mut session = Session::new(Solver::default());
/// session.feed("(declare-const x Int) (assert (= (* 2 x) 7)) (check-");
/// assert_eq!(session.reply(), None);
/// session.feed("sat) (assert (> y 0))");
/// assert_eq!(session.reply(), Some(Reply::Unsat));
/// let refusal = session.reply().expect("there is no y").to_string();
/// assert_eq!(refusal, "(error \"line 1 column 69: unknown name `y`; expected `x`\")");
/// ```
#[derive(Debug)]
pub struct Session {
    solver: Solver,
    reader: Reader,
    settings: Settings,
    stack: Stack,
    checked: Option<Checked>,
    open: Option<Open>,
    /// How many commands in a row were too large.
    overflows: usize,
}

const MAX_OVERFLOWS: usize = 16;

type Decide<'a> = &'a mut dyn FnMut(&mut Solver, &System) -> Outcome;

impl Session {
    /// A session in which the solver's limits apply to each check.
    pub fn new(solver: Solver) -> Session {
        let (reader, settings, stack) = Default::default();
        Session { solver, reader, settings, stack, checked: None, open: None, overflows: 0 }
    }

    /// Lets a script name a file as an output channel, which is otherwise `unsupported`. The standard asks that
    /// `open` create the file or append to it. If it fails, the command is an error and the channel stays.
    pub fn open_files_with(self, open: fn(&str) -> std::io::Result<std::fs::File>) -> Session {
        Session { open: Some(open), ..self }
    }

    /// Where the script wants the latest reply to be written.
    pub fn regular_channel(&self) -> &Channel {
        self.settings.regular_channel()
    }

    /// Where and how the script wants a remark to be written, such as the reason for `unknown`, if it does.
    ///
    /// At `:verbosity` 0 it does not. Among the replies a remark is a comment, and needs `:verbosity` 2.
    pub fn diagnostic(&self, remark: &str) -> Option<(&Channel, String)> {
        self.settings.diagnostic(remark)
    }

    /// Why the latest check stayed undecided, in words that name an open product.
    pub fn explain(&self, doubt: Doubt) -> String {
        let Doubt::Stopped(stop) = doubt else { return doubt.to_string() };
        self.solver.explain(stop, self.stack.system([].into_iter(), &[Sort::Int, Sort::Bool]).names())
    }

    /// The replies to a whole script.
    pub fn run(mut self, script: &str) -> Vec<Reply> {
        self.feed(script);
        self.close();
        std::iter::from_fn(|| self.reply()).collect()
    }

    /// Takes more of the script. Nothing runs until a reply is asked for.
    pub fn feed(&mut self, text: &str) {
        self.reader.feed(text);
    }

    /// Says that the script has ended, so that an unfinished command is an error.
    pub fn close(&mut self) {
        self.reader.close();
    }

    /// Whether no more replies can come, since the script has ended or has said `exit`.
    pub fn is_finished(&self) -> bool {
        self.reader.is_finished()
    }

    /// Runs commands until one has a reply. `None` means that no whole command is left.
    pub fn reply(&mut self) -> Option<Reply> {
        self.reply_with(|solver, system| solver.solve(system))
    }

    /// As [`Session::reply`], with `decide` in place of [`Solver::solve`]: to time a check, or to keep its proof.
    ///
    /// The system has the declared variables in order and by name, and others without a name for large
    /// terms. A Boolean variable is true when it is positive.
    pub fn reply_with(&mut self, mut decide: impl FnMut(&mut Solver, &System) -> Outcome) -> Option<Reply> {
        loop {
            let command = self.reader.next()?;
            // `reset` is acknowledged although it turns acknowledgements off.
            let confirms = self.settings.prints_success() && command.as_ref().is_ok_and(|tree| name(tree) == "reset");
            let reply = self.answer(command, &mut decide);
            if reply != Reply::Success || confirms || self.settings.prints_success() {
                return Some(reply);
            }
        }
    }

    fn answer(&mut self, command: Result<Tree, Error>, decide: Decide<'_>) -> Reply {
        let asserts = command.as_ref().map_or(true, |tree| may_assert(name(tree)));
        let defines = command.as_ref().is_ok_and(|tree| name(tree).starts_with("define-"));
        let reply = command.and_then(|tree| self.attempt(&tree, decide));
        let reply = reply.map_err(|error| self.count_overflow(error)).unwrap_or_else(Reply::Error);
        if !matches!(reply, Reply::Error(_)) {
            self.overflows = 0;
        }
        if let (true, Reply::Error(error) | Reply::Unsupported(error)) = (asserts, &reply) {
            let line = if let Error::Syntax { line, .. } = error { *line } else { 1 };
            self.stack.refuse(line, defines && self.settings.has_global_declarations());
            self.checked = None;
        }
        reply
    }

    /// Runs a command. If it fails, what it would have declared must not be taken for something else of that name.
    fn attempt(&mut self, tree: &Tree, decide: Decide<'_>) -> Result<Reply, Error> {
        let reply = self.execute(tree, decide);
        if matches!(reply, Err(_) | Ok(Reply::Unsupported(_))) {
            declared_names(tree).into_iter().for_each(|name| self.stack.refuse_name(name));
        }
        reply
    }

    /// Ends the script if nothing fits any more, since each later assertion would only get the same error.
    fn count_overflow(&mut self, mut error: Error) -> Error {
        if let Error::Syntax { message, .. } = &mut error
            && message.contains(TOO_LARGE)
        {
            self.overflows += 1;
            if self.overflows == MAX_OVERFLOWS {
                *message += &format!("; after {MAX_OVERFLOWS} such commands in a row, the rest is not read");
                self.reader.abandon();
            }
        }
        error
    }

    fn execute(&mut self, tree: &Tree, decide: Decide<'_>) -> Result<Reply, Error> {
        let command = tree.root();
        let bare = || command.exactly::<1>(&format!("({})", name(tree))).map(drop);
        let operand = |form: &str| command.exactly(&format!("({} {form})", name(tree))).map(|[_, operand]| operand);
        let text = match name(tree) {
            "check-sat" | "check-sat-assuming" => return self.check(tree, decide),
            // Z3's notes on how to turn a model into one of the problem before its tactics. They assert nothing.
            "model-add" | "model-del" => return Ok(Reply::Success),
            note if note.ends_with("-model-converter") => return Ok(Reply::Success),
            "set-logic" => return self.settings.set_logic(operand("name")?),
            "set-option" => {
                let [_, key, value] = command.exactly("(set-option :keyword value)")?;
                return self.settings.set(key, value, &self.stack, self.open);
            }
            "set-info" => {
                let key = command.members().nth(1).unwrap_or(command);
                return key.of_kind(Kind::Keyword, "a keyword such as `:status`").map(|_| Reply::Success);
            }
            "get-option" => return self.settings.get(operand(":keyword")?),
            "get-info" => {
                return match (operand(":keyword")?, &self.checked) {
                    (key, _) if key.text() != ":reason-unknown" => settings::info(key, &self.stack),
                    (_, Some(Checked::Unknown(doubt))) => Ok(Reply::Reason(*doubt)),
                    _ => Err(too_soon(command, "unknown")),
                };
            }
            "exit" => return bare().map(|()| self.reader.abandon()).map(|()| Reply::Success),
            "echo" => operand("\"text\"")?.of_kind(Kind::String, "a string")?.text().into(),
            "get-assertions" => {
                bare().map(|()| query::list(self.stack.assertions().iter().map(|it| tidy(&it.text))))?
            }
            "get-model" => query::model(&self.stack, bare().and_then(|()| self.model(command))?),
            "get-assignment" => query::assignment(&self.stack, bare().and_then(|()| self.model(command))?),
            "get-value" => query::values(&self.stack, self.model(command)?, operand("(term …)")?)?,
            query @ ("get-unsat-core" | "get-unsat-assumptions") => {
                bare()?;
                let Some(Checked::Unsat(refutation)) = &mut self.checked else {
                    return Err(too_soon(command, "unsat"));
                };
                refutation.blame(&self.stack, &mut self.solver)[usize::from(query != "get-unsat-core")].clone()
            }
            _ => return self.change(tree),
        };
        Ok(Reply::Text(text))
    }

    /// The commands that change the assertion stack.
    fn change(&mut self, tree: &Tree) -> Result<Reply, Error> {
        let command = tree.root();
        let head = command.members().next().ok_or_else(|| command.error("expected a command, not `()`"))?;
        match head.text() {
            "assert" => self.stack.assert(command.exactly::<2>("(assert term)")?[1])?,
            "declare-const" => {
                let [_, name, sort] = command.exactly("(declare-const name sort)")?;
                self.stack.declare(name, sort)?;
            }
            "declare-fun" => {
                let [_, name, parameters, sort] = command.exactly("(declare-fun name () sort)")?;
                if parameters.list("`()`")?.next().is_some() {
                    return Err(parameters.error("a declared function with parameters is outside integer arithmetic"));
                }
                self.stack.declare(name, sort)?;
            }
            "define-const" => {
                let [_, name, sort, body] = command.exactly("(define-const name sort term)")?;
                self.stack.define_constant(name, sort, body)?;
            }
            "define-fun" => self.stack.define_function(tree)?,
            "define-sort" => {
                let [_, name, parameters, sort] = command.exactly("(define-sort name () sort)")?;
                if parameters.list("`()`")?.next().is_some() {
                    return Ok(unsupported(parameters, "a sort with the parameters"));
                }
                self.stack.define_sort(name, sort)?;
            }
            "push" => self.stack.push(command)?,
            "pop" => self.stack.pop(command, self.settings.has_global_declarations())?,
            "reset" => (self.stack, self.settings) = command.exactly::<1>("(reset)").map(|_| Default::default())?,
            "reset-assertions" => {
                command.exactly::<1>("(reset-assertions)")?;
                self.stack.reset_assertions(self.settings.has_global_declarations());
            }
            name if COMMANDS.contains(&name) || EXTENSIONS.contains(&name) => {
                return Ok(unsupported(head, "the command"));
            }
            name => return Err(head.error(Names::unknown("command", name, COMMANDS))),
        }
        self.checked = None;
        Ok(Reply::Success)
    }

    fn check(&mut self, command: &Tree, decide: Decide<'_>) -> Result<Reply, Error> {
        let assumed = self.assume(command)?;
        let asserted = self.stack.assertions().iter().map(|assertion| &assertion.formula);
        let system = self.stack.system(asserted.chain(assumed.iter().map(|(_, it)| it)), &[Sort::Int, Sort::Bool]);
        let checked = match (decide(&mut self.solver, &system), self.stack.refused()) {
            (Outcome::Sat(model), None) => Checked::Sat(model),
            (Outcome::Sat(_), Some(line)) => Checked::Unknown(Doubt::Refused { line }),
            (Outcome::Unsat, _) => Checked::Unsat(Refutation::new(assumed)),
            (Outcome::Unknown(stop), _) => Checked::Unknown(Doubt::Stopped(stop)),
        };
        Ok(match self.checked.insert(checked) {
            Checked::Sat(_) => Reply::Sat,
            Checked::Unsat(_) => Reply::Unsat,
            Checked::Unknown(doubt) => Reply::Unknown(*doubt),
        })
    }

    /// Reads a check's assumptions. Like Z3, we take any formulas, not only literals, and after `check-sat` too.
    fn assume(&mut self, command: &Tree) -> Result<Vec<(String, Formula)>, Error> {
        self.checked = None;
        let terms: Vec<_> = if name(command) == "check-sat" {
            command.root().members().skip(1).collect()
        } else {
            let [_, list] = command.root().exactly("(check-sat-assuming (term …))")?;
            list.list("a list of assumptions")?.collect()
        };
        let mut elaborator = Elaborator::new(&self.stack, Mode::Build);
        let read = |term| Ok((tidy(Expr::text(term)).to_string(), elaborator.formula(term)?));
        let assumed = terms.into_iter().map(read).collect::<Result<_, Error>>()?;
        // Assumptions are gone after the check, so they cost the stack nothing unless they leave something in it.
        let additions = elaborator.finish();
        if !additions.is_empty() {
            self.stack.add(additions);
        }
        Ok(assumed)
    }

    fn model(&self, command: Expr<'_>) -> Result<&Model, Error> {
        if let Some(Checked::Sat(model)) = &self.checked { Ok(model) } else { Err(too_soon(command, "sat")) }
    }
}

/// Commands of other solvers, which are not misspellings of ours.
#[rustfmt::skip]
const EXTENSIONS: [&str; 8] = [
    "apply", "assert-soft", "check-sat-using", "eval", "get-objectives", "maximize", "minimize", "simplify",
];

fn name(command: &Tree) -> &str {
    command.root().members().next().map_or("", Expr::text)
}

/// The names of the functions and constants that a command would declare.
fn declared_names(command: &Tree) -> Vec<&str> {
    let Some(subject) = command.root().members().nth(1) else { return Vec::new() };
    let symbols = match name(command) {
        "declare-const" | "declare-fun" | "define-const" | "define-fun" | "define-fun-rec" => vec![subject],
        "define-funs-rec" => subject.members().filter_map(|it| it.members().next()).collect(),
        // Constructors and selectors lie at depths that vary with the dialect.
        "declare-datatype" | "declare-datatypes" => command.root().descendants().collect(),
        _ => Vec::new(),
    };
    symbols.into_iter().filter_map(|it| it.symbol().ok()).filter(|name| !is_built_in(name)).collect()
}

/// Whether a model might be wrong for want of this command. An unknown one may be a misspelt `assert`.
fn may_assert(command: &str) -> bool {
    matches!(command, "assert" | "define-fun-rec" | "define-funs-rec")
        || !(COMMANDS.contains(&command) || EXTENSIONS.contains(&command))
}

fn too_soon(command: Expr<'_>, answer: &str) -> Error {
    command.error(format!("this needs a check that answered `{answer}`, with no change to the assertions since"))
}

/// What a script asks at its first check, or has asserted by its end. Any error before that is returned.
///
/// The system has the declared `Int` variables by name. Those without a name stand for Booleans, which
/// are true when positive, for large terms, and for quotients by 0.
///
/// ```
/// let system = omega::smtlib::read("(declare-const i Int) (assert (<= 0 i 9)) (check-sat) (assert false)")?;
/// assert_eq!(system.formula().named(system.names()).to_string(), "i >= 0 and i <= 9");
/// # Ok::<(), omega::Error>(())
/// ```
pub fn read(script: &str) -> Result<System, Error> {
    read_naming(script, &[Sort::Int])
}

/// As [`read`], with names for the Booleans too. This is the system that a [`Session`] asks about at its first check.
pub fn read_with_booleans(script: &str) -> Result<System, Error> {
    read_naming(script, &[Sort::Int, Sort::Bool])
}

/// Whether a script asserts or asks anything after its first check, where [`read`] stops.
///
/// ```
/// assert!(omega::smtlib::goes_on("(check-sat) ( assert false)"));
/// assert!(!omega::smtlib::goes_on("(check-sat) (get-model) ; (assert false)"));
/// ```
pub fn goes_on(script: &str) -> bool {
    let mut reader = Reader::default();
    reader.feed(script);
    reader.close();
    let commands = std::iter::from_fn(|| reader.next()).flatten().take_while(|tree| name(tree) != "exit");
    let is_check = |tree: &Tree| name(tree).starts_with("check-sat");
    commands.skip_while(|tree| !is_check(tree)).skip(1).any(|tree| is_check(&tree) || name(&tree) == "assert")
}

fn read_naming(script: &str, named: &[Sort]) -> Result<System, Error> {
    let mut session = Session::new(Solver::default());
    let mut assumed = Vec::new();
    session.feed(script);
    session.close();
    while let Some(tree) = session.reader.next().transpose()? {
        match name(&tree) {
            "check-sat" | "check-sat-assuming" => {
                assumed = session.assume(&tree)?;
                break;
            }
            name => match session.attempt(&tree, &mut |solver, system| solver.solve(system))? {
                Reply::Unsupported(error) if may_assert(name) => return Err(error),
                _ => {}
            },
        }
    }
    let asserted = session.stack.assertions().iter().map(|assertion| &assertion.formula);
    Ok(session.stack.system(asserted.chain(assumed.iter().map(|(_, formula)| formula)), named))
}
