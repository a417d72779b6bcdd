//! Turns an S-expression into a term or a formula, with a stack of tasks in place of recursion.
//!
//! `(let ((a (+ x 1))) (< a 3))` becomes the tasks: visit `(+ x 1)`, bind `a`, visit `(< a 3)`, unbind.
//! Each visit leaves one value on a second stack. A bound value is made once and shared by its uses. A
//! defined function is a macro: its body is visited once for each different list of arguments.

use super::builder::{Builder, OPERATION, Sort, Value};
use super::operator::{OPERATORS, Operator};
use super::stack::{Additions, Function, Stack, Symbol};
use super::syntax::{Expr, Kind};
use crate::{Error, Formula, Int, Var};
use indexmap::IndexMap;
use std::collections::{HashMap, HashSet};

#[derive(Clone, Copy)]
pub(super) enum Mode<'a> {
    Build,
    /// Only names and sorts are checked: every value is a sample of its sort.
    Check,
    /// Every name stands for its value at this point.
    Evaluate(&'a [Int]),
}

enum Task<'a> {
    Visit(Expr<'a>),
    /// The values of the expression's operands, this many, are on the stack.
    Apply(Expr<'a>, Operator, usize),
    Call(Expr<'a>, &'a str, &'a Function),
    Return,
    Bind(Expr<'a>),
    /// Leaves this many locals.
    Unbind(usize),
    Label(Expr<'a>),
    /// The body of this quantifier is on the stack. So many variables were bound outside it.
    Quantify(Expr<'a>, usize),
    Expect(Expr<'a>, Sort),
}

struct Local<'a> {
    name: &'a str,
    value: Value,
    /// The local of the same name that this one hides.
    hidden: Option<usize>,
}

struct Call<'a> {
    expr: Expr<'a>,
    key: (&'a str, Vec<Value>),
    /// The body cannot see the locals before this one.
    first_local: usize,
}

pub(super) struct Elaborator<'a> {
    stack: &'a Stack,
    mode: Mode<'a>,
    builder: Builder,
    symbols: IndexMap<String, Symbol>,
    tasks: Vec<Task<'a>>,
    values: Vec<Value>,
    locals: Vec<Local<'a>>,
    innermost: HashMap<&'a str, usize>,
    calls: Vec<Call<'a>>,
    /// How many variables the open quantifiers bind.
    bound: usize,
    /// What functions have returned, and what constants have come to at a point.
    results: HashMap<(&'a str, Vec<Value>), Value>,
}

impl<'a> Elaborator<'a> {
    pub fn new(stack: &'a Stack, mode: Mode<'a>) -> Elaborator<'a> {
        let mut builder = stack.builder();
        if let Mode::Evaluate(point) = mode {
            builder.divisions = Vec::from_iter(builder.divisions.iter().filter_map(|it| it.at(point))).into();
            builder.is_evaluating = true;
        }
        Elaborator {
            stack,
            mode,
            builder,
            bound: 0,
            symbols: IndexMap::new(),
            tasks: Vec::new(),
            values: Vec::new(),
            locals: Vec::new(),
            innermost: HashMap::new(),
            calls: Vec::new(),
            results: HashMap::new(),
        }
    }

    pub fn finish(self) -> Additions {
        Additions { builder: self.builder, first_var: self.stack.builder().vars, symbols: self.symbols }
    }

    pub fn value(&mut self, expr: Expr<'a>) -> Result<Value, Error> {
        self.tasks.push(Task::Visit(expr));
        while let Some(task) = self.tasks.pop() {
            // A body was checked when it was defined, so the fault lies with the call.
            self.perform(task).map_err(|error| match (self.calls.first(), error) {
                (Some(call), Error::Syntax { message, .. }) => {
                    call.expr.error(format!("in `{}`: {message}", call.key.0))
                }
                (_, error) => error,
            })?;
        }
        self.values.pop().ok_or_else(|| expr.error("expected a term"))
    }

    /// A value of the given sort that is fit to be given a name.
    pub fn definition(&mut self, expr: Expr<'a>, sort: Sort) -> Result<Value, Error> {
        let value = self.value(expr)?;
        expect(expr, &value, sort).map(|()| self.builder.narrow(value))
    }

    pub fn formula(&mut self, expr: Expr<'a>) -> Result<Formula, Error> {
        match self.value(expr)? {
            Value::Bool(formula) => Ok(formula),
            Value::Int(_) => Err(mismatch(expr, Sort::Int, Sort::Bool)),
        }
    }

    pub fn bind(&mut self, name: &'a str, value: Value) {
        let hidden = self.innermost.insert(name, self.locals.len());
        self.locals.push(Local { name, value: self.builder.narrow(value), hidden });
    }

    fn unbind(&mut self, count: usize) {
        for Local { name, hidden, .. } in self.locals.drain(count..).rev() {
            match hidden {
                Some(hidden) => self.innermost.insert(name, hidden),
                None => self.innermost.remove(name),
            };
        }
    }

    fn perform(&mut self, task: Task<'a>) -> Result<(), Error> {
        match task {
            Task::Visit(expr) if expr.kind() == Kind::List => self.open(expr)?,
            Task::Visit(expr) => {
                let value = self.leaf(expr)?;
                self.give(value);
            }
            Task::Apply(expr, operator, count) => {
                let first = self.values.len() - count;
                // Indices are operands too, but no members of the list.
                let arguments = &self.values[self.values.len() - expr.members().skip(1).count()..];
                for (at, member) in expr.members().skip(1).enumerate() {
                    expect(member, &arguments[at], operator.wants(at, arguments))?;
                }
                let value = operator.apply(self.values.drain(first..), &mut self.builder);
                self.give(value.map_err(|message| expr.error(message))?);
            }
            Task::Call(expr, name, function) => self.call(expr, name, function)?,
            Task::Return => {
                if let (Some(call), Some(value)) = (self.calls.pop(), self.values.pop()) {
                    self.unbind(call.first_local);
                    let value = self.builder.narrow(value);
                    self.results.insert(call.key, value.clone());
                    self.give(value);
                }
            }
            Task::Bind(bindings) => {
                let values = self.values.split_off(self.values.len() - bindings.members().count());
                for (name, value) in distinct_names(bindings, "(name term)")?.into_iter().zip(values) {
                    self.bind(name.0, value);
                }
            }
            Task::Unbind(count) => self.unbind(count),
            Task::Quantify(expr, outer) => self.quantify(expr, outer)?,
            Task::Label(expr) => self.label(expr)?,
            Task::Expect(expr, sort) => self.values.last().map_or(Ok(()), |value| expect(expr, value, sort))?,
        }
        Ok(())
    }

    fn give(&mut self, value: Value) {
        self.values.push(if matches!(self.mode, Mode::Check) { Value::sample(value.sort()) } else { value });
    }

    fn leaf(&mut self, expr: Expr<'a>) -> Result<Value, Error> {
        let fail = |message: String| expr.error(message);
        self.builder.spend(expr.text().len() / 16).map_err(fail)?;
        let name = match expr.kind() {
            Kind::Numeral => return self.builder.copy(&number(expr)?).map_err(fail),
            Kind::Symbol => expr.symbol()?,
            _ => return Err(fail(format!("{} is not a term of integer arithmetic", expr.cited()))),
        };
        let first_local = self.calls.last().map_or(0, |call| call.first_local);
        let local = self.innermost.get(name).filter(|at| **at >= first_local).map(|at| &self.locals[*at].value);
        if let Some(value) = local.or_else(|| self.symbols.get(name)?.value()) {
            return self.builder.copy(value).map_err(fail);
        }
        let is_number = expr.text().strip_prefix('-').is_some_and(is_digits);
        match (self.declared(name, is_number).map(Symbol::value), self.mode) {
            (None, _) if let Err(message) = self.stack.require_unrefused(name) => Err(fail(message)),
            (Some(Some(value)), Mode::Evaluate(point)) => {
                let key = (name, Vec::new());
                let known = self.results.get(&key).cloned().or_else(|| value.at(point));
                let known = known.ok_or_else(|| fail(format!("the model has no value for `{name}`")))?;
                self.builder.copy(self.results.entry(key).or_insert(known)).map_err(fail)
            }
            (Some(Some(value)), _) => self.builder.copy(value).map_err(fail),
            (None, _) if matches!(name, "true" | "false") => Ok(Value::Bool((name == "true").into())),
            // Z3 writes a conjunction or a disjunction of nothing as its bare operator.
            (None, _) if matches!(name, "and" | "or") => Ok(Value::Bool((name == "and").into())),
            // Not in the standard, but Z3 reads `-5` and so people write it.
            (None, _) if is_number => number(expr),
            (None, _) if let Some(sort) = self.stack.lapsed(name) => Ok(self.declare_again(name, sort)),
            (None, _) if Operator::named(name).is_none() => {
                let locals = self.locals[first_local..].iter().rev().map(|local| local.name);
                Err(fail(self.stack.unknown("name", name, locals.chain(self.stack.names(false)))))
            }
            _ => Err(fail(format!("`{name}` needs arguments"))),
        }
    }

    /// A function's body keeps an extension's meaning, even if its name is declared later.
    fn declared(&self, name: &str, is_extension: bool) -> Option<&'a Symbol> {
        let is_hidden = is_extension && self.calls.last().is_some_and(|call| !self.stack.precedes(name, call.key.0));
        self.stack.symbol(name).filter(|_| !is_hidden)
    }

    fn declare_again(&mut self, name: &str, sort: Sort) -> Value {
        // No assertion mentions it, so any value completes the model.
        if matches!(self.mode, Mode::Evaluate(_)) {
            return Value::sample(sort);
        }
        let var = self.builder.fresh();
        self.symbols.insert(name.into(), Symbol::Declared(var, Value::of(var, sort)));
        Value::of(var, sort)
    }

    /// Plans the tasks for a list.
    fn open(&mut self, expr: Expr<'a>) -> Result<(), Error> {
        self.builder.spend(2).map_err(|message| expr.error(message))?;
        let head = expr.members().next().ok_or_else(|| expr.error("expected a term, not `()`"))?;
        let operands = expr.members().skip(1);
        match head.text() {
            "let" => {
                let [_, bindings, body] = expr.exactly("(let ((name term) …) term)")?;
                self.tasks.extend([Task::Unbind(self.locals.len()), Task::Visit(body), Task::Bind(bindings)]);
                self.visit_all(distinct_names(bindings, "(name term)")?.into_iter().map(|(_, term)| term));
            }
            "!" => {
                let term = operands.clone().next().ok_or_else(|| expr.error("expected (! term :named name)"))?;
                self.tasks.extend([Task::Label(expr), Task::Visit(term)]);
            }
            "as" => {
                let [_, term, sort] = expr.exactly("(as name sort)")?;
                self.tasks.extend([Task::Expect(term, self.stack.sort(sort)?), Task::Visit(term)]);
            }
            "forall" | "exists" if matches!(self.mode, Mode::Evaluate(_)) => {
                return Err(head.error("a model gives no value to a quantifier; assert it and check again"));
            }
            "forall" | "exists" => {
                let [_, names, body] = expr.exactly(&format!("({} ((name sort) …) term)", head.text()))?;
                let checks = [Task::Unbind(self.locals.len()), Task::Expect(body, Sort::Bool), Task::Visit(body)];
                self.tasks.extend([Task::Quantify(expr, self.bound)].into_iter().chain(checks));
                for (name, sort) in distinct_names(names, "(name sort)")? {
                    self.bind(name, Value::of(Var::bound(self.bound), self.stack.sort(sort)?));
                    self.bound += 1;
                }
            }
            "_" | "match" | "lambda" => {
                return Err(expr.error(format!("{} is outside integer arithmetic", expr.cited())));
            }
            _ if head.kind() == Kind::List => {
                let task = self.indexed(expr, head, operands.clone().count())?;
                self.tasks.push(task);
                self.visit_all(operands);
            }
            _ => {
                let task = self.application(expr, head, operands.clone().count())?;
                self.tasks.push(task);
                self.visit_all(operands);
            }
        }
        Ok(())
    }

    fn quantify(&mut self, expr: Expr<'a>, outer: usize) -> Result<(), Error> {
        let vars = (outer..std::mem::replace(&mut self.bound, outer)).map(Var::bound);
        if let Some(Value::Bool(body)) = self.values.pop() {
            self.builder.spend(4 * body.copy_cost()).map_err(|message| expr.error(message))?;
            let is_exists = expr.members().next().is_some_and(|head| head.text() == "exists");
            let formula = if is_exists { Formula::exists(vars, body) } else { Formula::forall(vars, body) };
            let value = self.builder.made(Value::Bool(formula)).map_err(|message| expr.error(message))?;
            self.give(value);
        }
        Ok(())
    }

    fn visit_all(&mut self, exprs: impl Iterator<Item = Expr<'a>>) {
        let first = self.tasks.len();
        self.tasks.extend(exprs.map(Task::Visit));
        self.tasks[first..].reverse();
    }

    /// An application of `(_ name index …)` to this many arguments. The indices become its first operands.
    fn indexed(&mut self, expr: Expr<'a>, head: Expr<'a>, count: usize) -> Result<Task<'a>, Error> {
        let outside = || head.error(format!("{} is outside integer arithmetic", head.cited()));
        let mut parts = head.members();
        let (Some("_"), Some(name)) = (parts.next().map(Expr::text), parts.next().map(Expr::text)) else {
            return Err(outside());
        };
        let operator = Operator::indexed(name).ok_or_else(outside)?;
        expect_count(expr, name, operator.arity(), count)?;
        let (wanted, found) = (operator.indices(count), parts.clone().count());
        if found != wanted {
            return Err(head.error(format!("`{name}` has the wrong number of indices: {found}, not {wanted}")));
        }
        for index in parts {
            if !is_digits(index.text().strip_prefix('-').unwrap_or(index.text())) {
                return Err(index.error(format!("expected a number, not {}", index.cited())));
            }
            let value = self.builder.copy(&number(index)?).map_err(|message| index.error(message))?;
            self.give(value);
        }
        Ok(Task::Apply(expr, operator, wanted + count))
    }

    fn application(&self, expr: Expr<'a>, head: Expr<'a>, count: usize) -> Result<Task<'a>, Error> {
        let name = head.symbol()?;
        let operator = Operator::named(name);
        let symbol = if operator.is_some() { None } else { self.declared(name, Operator::extension(name).is_some()) };
        let (task, arity) = match (symbol, operator.or_else(|| Operator::extension(name))) {
            (Some(Symbol::Function(function)), _) => {
                (Task::Call(expr, name, function), (function.parameters.len(), function.parameters.len()))
            }
            (None, _) if let Err(message) = self.stack.require_unrefused(name) => return Err(head.error(message)),
            (_, Some(operator)) => (Task::Apply(expr, operator, count), operator.arity()),
            (Some(_), None) => return Err(head.error(format!("`{name}` is not a function"))),
            _ if matches!(name, "/" | "to_real" | "to_int" | "is_int" | "select" | "store") => {
                return Err(head.error(format!("`{name}` is outside integer arithmetic")));
            }
            _ => {
                let known = OPERATORS.iter().map(|(name, _)| *name).chain(self.stack.names(true));
                return Err(head.error(self.stack.unknown("function", name, known)));
            }
        };
        expect_count(expr, name, arity, count).map(|()| task)
    }

    fn call(&mut self, expr: Expr<'a>, name: &'a str, function: &'a Function) -> Result<(), Error> {
        let fail = |message: String| expr.error(message);
        let arguments = self.values.split_off(self.values.len() - function.parameters.len());
        for ((member, argument), (_, sort)) in expr.members().skip(1).zip(&arguments).zip(&function.parameters) {
            expect(member, argument, *sort)?;
        }
        self.builder
            .spend(arguments.iter().map(Value::hash_work).fold(OPERATION, usize::saturating_add))
            .map_err(fail)?;
        let key = (name, arguments);
        if matches!(self.mode, Mode::Check) {
            self.give(Value::sample(function.result));
        } else if let Some(known) = self.results.get(&key) {
            self.values.push(self.builder.copy(known).map_err(fail)?);
        } else {
            let first_local = self.locals.len();
            for ((parameter, _), argument) in function.parameters.iter().zip(&key.1) {
                self.bind(parameter, argument.clone());
            }
            self.calls.push(Call { expr, key, first_local });
            self.tasks.extend([Task::Return, Task::Expect(expr, function.result)]);
            self.tasks.extend(function.body().map(Task::Visit));
        }
        Ok(())
    }

    fn label(&mut self, expr: Expr<'a>) -> Result<(), Error> {
        for name in labels(expr)? {
            if !matches!(self.mode, Mode::Build) {
                return Err(name.error("a term cannot be named inside a function or a query"));
            }
            if self.values.last().is_some_and(Value::has_bound_variable) {
                return Err(name.error("a term with a bound variable cannot be named"));
            }
            let label = self.stack.new_name(name, |label| self.symbols.contains_key(label))?;
            if let Some(value) = self.values.pop().map(|value| self.builder.narrow(value)) {
                let copy = self.builder.copy(&value).map_err(|message| name.error(message))?;
                self.symbols.insert(label.into(), Symbol::Label(copy));
                self.values.push(value);
            }
        }
        Ok(())
    }
}

/// The names in `(! term :named name …)`. Any other expression has none.
pub(super) fn labels(expr: Expr<'_>) -> Result<Vec<Expr<'_>>, Error> {
    let mut names = Vec::new();
    if expr.members().next().is_some_and(|head| head.text() == "!") {
        let mut attributes = expr.members().skip(2).peekable();
        while let Some(key) = attributes.next() {
            let value = attributes.next_if(|value| value.kind() != Kind::Keyword);
            if key.of_kind(Kind::Keyword, "an attribute such as `:named`")?.text() == ":named" {
                names.push(value.ok_or_else(|| key.error("`:named` needs a name"))?);
            }
        }
    }
    Ok(names)
}

/// The pairs of a list such as `((a 1) (b 2))`.
pub(super) fn distinct_names<'a>(list: Expr<'a>, form: &str) -> Result<Vec<(&'a str, Expr<'a>)>, Error> {
    let (mut pairs, mut seen) = (Vec::new(), HashSet::new());
    for pair in list.list("a list of pairs")? {
        let [name, meaning] = pair.exactly(form)?;
        if !seen.insert(name.symbol()?) {
            return Err(name.error(format!("{} is bound twice", name.cited())));
        }
        pairs.push((name.symbol()?, meaning));
    }
    Ok(pairs)
}

fn is_digits(text: &str) -> bool {
    !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn number(expr: Expr<'_>) -> Result<Value, Error> {
    expr.text().parse::<Int>().map(|n| Value::Int(n.into())).map_err(|error| expr.error(error.to_string()))
}

fn expect_count(expr: Expr<'_>, name: &str, (least, most): (usize, usize), count: usize) -> Result<(), Error> {
    if (least..=most).contains(&count) {
        return Ok(());
    }
    let (bound, plural) = (if most > least { "at least " } else { "" }, if least == 1 { "" } else { "s" });
    Err(expr.error(format!("`{name}` takes {bound}{least} argument{plural}, not {count}")))
}

fn expect(expr: Expr<'_>, value: &Value, sort: Sort) -> Result<(), Error> {
    if value.sort() == sort { Ok(()) } else { Err(mismatch(expr, value.sort(), sort)) }
}

fn mismatch(expr: Expr<'_>, found: Sort, wanted: Sort) -> Error {
    expr.error(format!("{} has the sort {found}, but {wanted} is needed here", expr.cited()))
}
