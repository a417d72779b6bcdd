//! Writes a program as C that needs no preprocessor. This text is all that the reader and the compilers see.

use crate::language::*;
use std::fmt::{self, Display, Formatter};

const PROTOTYPES: &str = "int omp_get_thread_num(void);\nint omp_get_num_threads(void);\n";
pub const THREADPRIVATE: &str = "static long kept;\n#pragma omp threadprivate(kept)\n";

pub fn file(body: &[Stmt]) -> String {
    format!("{PROTOTYPES}{}{}", flag(THREADPRIVATE, mentions(body, Var::Kept)), function("f", body))
}

/// The function, after its helpers.
pub fn function(name: &str, body: &[Stmt]) -> String {
    let parameters = list(Var::SIZES.into_iter().chain(Var::ARRAYS).map(parameter));
    definition(name, &format!("void {name}({parameters}) "), body)
}

fn definition(name: &str, head: &str, body: &[Stmt]) -> String {
    let mut printer = Printer { name: name.into(), ..Printer::default() };
    printer.braces(head, body);
    printer.helpers.concat() + &printer.text
}

fn parameter(var: Var) -> String {
    match var {
        Var::N | Var::M | Var::K => format!("int {var}"),
        Var::G | Var::H => format!("long {var}[][{COLUMNS}]"),
        _ => format!("long *{var}"),
    }
}

/// The statements, after the helpers that they call.
pub fn text(body: &[Stmt]) -> String {
    definition("f", "", body)
}

/// Whether a name or a keyword occurs in the statements or their helpers.
pub fn mentions(body: &[Stmt], word: impl Display) -> bool {
    let word = word.to_string();
    text(body).split(|it: char| !it.is_alphanumeric() && it != '_').any(|it| it == word)
}

#[derive(Default)]
struct Printer {
    name: String,
    helpers: Vec<String>,
    text: String,
    depth: usize,
}

impl Printer {
    fn line(&mut self, line: impl Display) {
        self.text += &format!("{}{line}\n", "  ".repeat(self.depth));
    }

    fn pragma(&mut self, words: impl Display) {
        self.line(format!("#pragma omp {words}"));
    }

    fn indented(&mut self, body: &[Stmt]) {
        self.depth += 1;
        body.iter().for_each(|it| self.statement(it));
        self.depth -= 1;
    }

    fn braces(&mut self, head: &str, body: &[Stmt]) {
        self.line(format!("{head}{{"));
        self.indented(body);
        self.line("}");
    }

    fn construct(&mut self, words: impl Display, body: &[Stmt]) {
        self.pragma(words);
        self.braces("", body);
    }

    fn statement(&mut self, statement: &Stmt) {
        match statement {
            Stmt::Declare(Var::Kept, _, Some(value)) => self.line(format!("kept = {value};")),
            Stmt::Declare(var, ty, value) => self.line(declaration(*var, *ty, value.as_ref())),
            Stmt::Assign(assignment) => self.line(assignment),
            Stmt::If(condition, then, otherwise) => {
                self.braces(&format!("if ({condition}) "), then);
                if !otherwise.is_empty() {
                    self.braces("else ", otherwise);
                }
            }
            Stmt::Loop(nest) => self.nest(nest),
            Stmt::Parallel(fork, sharing, body) => {
                self.construct(format!("parallel{}{}", fork_clauses(fork, ""), clauses(sharing)), body);
            }
            Stmt::Single(tasks) => self.construct(format!("single{}", task_clauses(tasks)), &tasks.blocks[0]),
            Stmt::Sections(tasks) => {
                self.pragma(format!("sections{}", task_clauses(tasks)));
                self.line("{");
                tasks.blocks.iter().for_each(|it| self.construct("section", it));
                self.line("}");
            }
            Stmt::Masked(body) => self.construct("masked", body),
            Stmt::Barrier => self.pragma("barrier"),
            Stmt::Critical(None, body) => self.construct("critical", body),
            Stmt::Critical(Some(name), body) => self.construct(format!("critical({name})"), body),
            Stmt::Atomic(assignment) => {
                self.pragma(if assignment.op.is_some() { "atomic" } else { "atomic write" });
                self.line(assignment);
            }
            Stmt::Ordered(body) => self.construct("ordered", body),
            Stmt::Sink(offsets) => {
                let entry = |(var, &by): (&Var, &i64)| if by == 0 { var.to_string() } else { format!("{var}{by:+}") };
                self.pragma(format!("ordered depend(sink: {})", list([Var::I, Var::J].iter().zip(offsets).map(entry))));
            }
            Stmt::Source => self.pragma("ordered depend(source)"),
            Stmt::Call(call) => self.call(call),
            Stmt::Return(None) => self.line("return;"),
            Stmt::Return(Some(value)) => self.line(format!("return {value};")),
            Stmt::Target(target) => self.target(target),
        }
    }

    fn call(&mut self, call: &Call) {
        let name = format!("{}_{}", self.name, self.helpers.len());
        let passed: Vec<_> = Var::SIZES.into_iter().chain(Var::ARRAYS).filter(|it| mentions(&call.body, it)).collect();
        let own = call.arguments.iter().map(|&(var, ty, _)| declaration(var, ty, None).replace(';', ""));
        let parameters = list(passed.iter().copied().map(parameter).chain(own));
        let ty = if call.result.is_some() { "long" } else { "void" };
        let head = format!("static {ty} {name}({parameters}{}) ", flag("void", parameters.is_empty()));
        self.helpers.push(definition(&name, &head, &call.body));
        let arguments = passed.iter().map(Var::to_string).chain(call.arguments.iter().map(|it| it.2.to_string()));
        let result = call.result.map_or(String::new(), |it| format!("long {it} = "));
        self.line(format!("{result}{name}({});", list(arguments)));
    }

    fn target(&mut self, Target { maps, is_combined, nest }: &Target) {
        let map = |Map { var, section, to, from }: &Map| {
            let section = section.as_ref().map_or(String::new(), |(start, length)| format!("[{start}:{length}]"));
            format!(" map({}{}{}: {var}{section})", flag("to", *to), flag("from", *from), flag("alloc", !to && !from))
        };
        let maps: String = maps.iter().map(map).collect();
        if let Some(directive) = nest.directive.as_ref().filter(|_| *is_combined) {
            self.pragma(format!("target {directive}{maps}"));
            self.nest(&Loop { directive: None, ..(**nest).clone() });
        } else {
            self.pragma(format!("target{maps}"));
            self.nest(nest);
        }
    }

    fn nest(&mut self, nest: &Loop) {
        nest.directive.iter().for_each(|it| self.pragma(it));
        nest.transforms.iter().rev().for_each(|it| self.pragma(it));
        if nest.inner().is_some() {
            self.line(&nest.header);
            self.indented(&nest.body);
        } else {
            self.braces(&format!("{} ", nest.header), &nest.body);
        }
    }
}

fn declaration(var: Var, ty: Type, value: Option<&Expr>) -> String {
    let star = if var.is_pointer() { "*" } else { "" };
    match value {
        Some(value) if var.is_local_array() => {
            format!("{ty} {var}[{LOCAL_LENGTH}] = {{{}}};", list((0..LOCAL_LENGTH).map(|_| value)))
        }
        None if var.is_local_array() => format!("{ty} {var}[{LOCAL_LENGTH}];"),
        Some(value) => format!("{ty} {star}{var} = {value};"),
        None => format!("{ty} {star}{var};"),
    }
}

fn list(items: impl Iterator<Item = impl Display>) -> String {
    items.map(|it| it.to_string()).collect::<Vec<_>>().join(", ")
}

fn optional(name: &str, argument: Option<impl Display>) -> String {
    argument.map_or(String::new(), |it| format!(" {name}({it})"))
}

fn flag(word: &'static str, is_set: bool) -> &'static str {
    if is_set { word } else { "" }
}

fn fork_clauses(fork: &Fork, modifier: &str) -> String {
    optional("if", fork.condition.as_ref().map(|it| format!("{modifier}{it}"))) + &optional("num_threads", fork.threads)
}

fn task_clauses(tasks: &Tasks) -> String {
    clauses(&tasks.clauses) + flag(" nowait", tasks.nowait)
}

fn clauses(clauses: &[Clause]) -> String {
    let clause = |(var, sharing): &Clause| match sharing {
        Sharing::Private => format!(" private({var})"),
        Sharing::First => format!(" firstprivate({var})"),
        Sharing::Last => format!(" lastprivate({var})"),
        Sharing::FirstAndLast => format!(" firstprivate({var}) lastprivate({var})"),
        Sharing::Reduction(by) if var.is_local_array() => format!(" reduction({by}: {var}[0:{LOCAL_LENGTH}])"),
        Sharing::Reduction(by) => format!(" reduction({by}: {var})"),
        Sharing::Linear(step) => format!(" linear({var}: {step})"),
        Sharing::Shared => format!(" shared({var})"),
        Sharing::PerThread { copies_in } => optional("copyin", copies_in.then_some(var)),
    };
    clauses.iter().map(clause).collect()
}

impl Display for Directive {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let parts = [("parallel", self.fork.is_some()), ("for", self.share.is_some()), ("simd", self.simd.is_some())];
        let mut text = parts.iter().filter(|it| it.1).map(|it| it.0).collect::<Vec<_>>().join(" ");
        match self.kind {
            Kind::Plain | Kind::Doacross(_) => {}
            Kind::Distribute => text = "teams distribute".into(),
            Kind::DistributeParallelFor => text = "teams distribute parallel for".into(),
            Kind::ParallelLoop => text = "parallel loop".into(),
            Kind::TeamsLoop => text = "teams loop".into(),
            Kind::ThreadLoop => text = "loop bind(thread)".into(),
            Kind::Taskloop => text = "taskloop".into(),
        }
        if let Some(fork) = &self.fork {
            text += &fork_clauses(fork, flag("parallel: ", self.simd.is_some()));
        }
        if let Some(share) = self.share {
            let kind = |name: &str, chunk: Option<usize>| chunk.map_or(name.into(), |it| format!("{name}, {it}"));
            let schedule = match share.schedule {
                Schedule::Default => None,
                Schedule::Static(chunk) => Some(kind("static", chunk)),
                Schedule::Dynamic(chunk) => Some(kind("dynamic", chunk)),
            };
            text += &optional("schedule", schedule);
            text += flag(" ordered", share.ordered);
            if let Kind::Doacross(depth) = self.kind {
                text += &format!("({depth})");
            }
            text += flag(" nowait", share.nowait);
        }
        text += &optional("safelen", self.simd.and_then(|it| it.safelen));
        text += &optional("collapse", Some(self.collapse).filter(|&it| it > 1));
        write!(f, "{text}{}", clauses(&self.clauses))
    }
}

impl Display for Transform {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Transform::Tile(sizes) => write!(f, "tile sizes({})", list(sizes.iter())),
            Transform::Interchange(order) if order == &[1, 0] => write!(f, "interchange"),
            Transform::Interchange(order) => {
                write!(f, "interchange permutation({})", list(order.iter().map(|it| it + 1)))
            }
            Transform::Reverse => write!(f, "reverse"),
            Transform::Unroll(factor) => write!(f, "unroll partial({factor})"),
        }
    }
}

impl Display for Header {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let Header { counter, declares, start, test, bound, step } = self;
        let ty = declares.map_or(String::new(), |it| format!("{it} "));
        let step = match step {
            Expr::Number(1) => "++".into(),
            Expr::Number(-1) => "--".into(),
            Expr::Number(step @ ..=0) => format!(" -= {}", -step),
            _ => format!(" += {step}"),
        };
        write!(f, "for ({ty}{counter} = {start}; {counter} {test} {bound}; {counter}{step})")
    }
}

impl Display for Assignment {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        write!(f, "{} {}= {};", self.target, self.op.map_or(String::new(), |it| it.to_string()), self.value)
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        let operand = |it: &Expr| match it {
            Expr::Binary(..) | Expr::Select(..) => format!("({it})"),
            _ => it.to_string(),
        };
        match self {
            Expr::Number(number) => write!(f, "{number}"),
            Expr::Load(place) => write!(f, "{place}"),
            Expr::Address(Place::Element(array, offset)) => write!(f, "{array} + {}", operand(offset)),
            Expr::Address(place) => write!(f, "&{place}"),
            Expr::Binary(op, left, right) => write!(f, "{} {op} {}", operand(left), operand(right)),
            Expr::Select(test, yes, no) => write!(f, "{} ? {} : {}", operand(test), operand(yes), operand(no)),
            Expr::ThreadNumber => write!(f, "omp_get_thread_num()"),
            Expr::ThreadCount => write!(f, "omp_get_num_threads()"),
        }
    }
}

impl Display for Place {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Place::Scalar(var) => write!(f, "{var}"),
            Place::Element(var, at) if var.is_pointer() && matches!(**at, Expr::Number(0)) => write!(f, "*{var}"),
            Place::Element(var, at) => write!(f, "{var}[{at}]"),
            Place::Matrix(var, row, column) => write!(f, "{var}[{row}][{column}]"),
            Place::Next(var) => write!(f, "*{var}++"),
        }
    }
}

impl Display for Var {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(["unsigned char", "short", "int", "unsigned", "long"][*self as usize])
    }
}

impl Display for Op {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        f.write_str(["+", "-", "*", "/", "%", "|", "^", "<", "<=", ">", ">=", "==", "!="][*self as usize])
    }
}

impl Display for Reducer {
    fn fmt(&self, f: &mut Formatter) -> fmt::Result {
        match self {
            Reducer::By(op) => op.fmt(f),
            Reducer::Max => f.write_str("max"),
            Reducer::Min => f.write_str("min"),
        }
    }
}
