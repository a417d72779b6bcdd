//! Calls. `sqrt(x)` only reads `x`; `scanf("%d", &n)` touches only what it is given; any other may do anything.
//!
//! In a construct, a function of the same file is [followed](super::inline), and `printf` writes to *the output*, under
//! the library's own lock.

use super::Walk;
use super::aliases::{Holder, root};
use super::memory::{BaseId, Key, Pointer, Shape, Step};
use super::state::{Change, Value};
use super::trace::{FrameKind, TeamKind};
use super::variables::{Role, Scope};
use crate::c::ir::{Expr, ExprKind, Function, Node, Reach, Span, Stmt, StmtKind, Storage, Type, TypeKind};
use crate::c::is_among;
use std::collections::BTreeSet;
use std::rc::Rc;

/// The functions of `math.h` that touch no memory, each also with `f` or `l` after it.
const PURE: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 fabs \
    fdim floor fma fmax fmin fmod hypot ilogb j0 j1 jn ldexp llrint llround log log10 log1p log2 logb lrint lround \
    nearbyint nextafter nexttoward pow remainder rint round scalbln scalbn sin sinh sqrt tan tanh tgamma trunc y0 y1 yn \
    isnan isinf isinf_sign isfinite isnormal signbit fpclassify isgreater isgreaterequal isless islessequal \
    islessgreater isunordered roundeven significand drem finite scalb inf huge_val nan";

/// These names mean something only after `__builtin_`. Without it they are the user's.
const ONLY_BUILTIN: &str = "trap unreachable inf inff infl huge_val huge_valf huge_vall isinf_sign";

const ALLOCATING: &str = "malloc calloc aligned_alloc";

/// Functions that only read what their arguments point to, and those that write only through the first.
const READING: &str = "atoi atol atof strlen strcmp strncmp memcmp";
const FILLING: &str = "free memset memcpy memmove";
const PRINTING: &str = "printf fprintf puts fputs putchar putc fputc fflush perror";

/// Functions that touch only what their arguments point to, and state of the library's own.
const CONTAINED: &str = "fopen fclose scanf fscanf sscanf sprintf snprintf strtol strtod fread fwrite fgets rand srand \
    drand48 srand48 clock time gettimeofday clock_gettime omp_set_num_threads omp_set_dynamic";

/// OpenMP's queries, which touch nothing. The answers of the second list depend on the team.
const QUERIES: &str = "omp_get_wtime omp_get_wtick omp_get_max_threads omp_get_num_procs omp_get_thread_limit \
    omp_get_dynamic omp_get_max_active_levels omp_get_num_devices omp_get_default_device omp_get_initial_device";
const TEAM_QUERIES: &str = "omp_get_thread_num omp_get_num_threads omp_get_team_num omp_get_num_teams omp_in_parallel \
    omp_get_level omp_get_active_level omp_get_ancestor_thread_num omp_get_team_size omp_get_place_num pthread_self";

/// Functions that set or read the floating-point environment, of which each thread has its own.
const FLOATING: &str = "fesetround fesetenv feupdateenv fetestexcept fegetexceptflag fegetenv";

/// What `errno` expands to on the usual systems. Each thread has its own.
const ERRNO: &str = "__errno_location __error __errno _errno";

const NEVER_RETURNING: &str = "exit _Exit abort unreachable trap __assert_fail __assert_rtn";

/// The name of a function of `math.h` without its suffix.
fn pure(name: &str) -> Option<&str> {
    let mut stems = [Some(name), name.strip_suffix(['f', 'l'])].into_iter().flatten();
    stems.find(|name| is_among(PURE, name)).or(is_among("abs labs llabs", name).then_some(name))
}

impl<'u> Walk<'u, '_> {
    /// The name of the library function that is called, unless the file defines its own.
    pub(super) fn library(&self, callee: &Expr) -> &'u str {
        let symbol = callee.function().map(|id| &self.file.unit.symbols[id]);
        let is_own = |storage: &Storage| matches!(storage, Storage::Function { is_defined: true, .. });
        symbol
            .filter(|it| !is_own(&it.storage) && !is_among(ONLY_BUILTIN, &it.name))
            .map_or("", |it| it.name.trim_start_matches("__builtin_"))
    }

    pub(super) fn pure_name(&self, callee: &Expr) -> Option<&'u str> {
        pure(self.library(callee))
    }

    /// Whether a call changes nothing.
    pub(super) fn is_inert(&self, callee: &Expr) -> bool {
        self.pure_name(callee).is_some()
            || [QUERIES, TEAM_QUERIES].iter().any(|list| is_among(list, self.library(callee)))
            || self.reach(callee) == Reach::Nothing
    }

    /// Whether a call changes nothing but its own variables, as far as the file shows.
    pub(super) fn only_reads(&self, callee: &Expr) -> bool {
        let (symbols, callees) = (&self.file.unit.symbols, self.file.callees);
        let body = |callee: &Expr| {
            let is_final = |id: &usize| matches!(symbols[*id].storage, Storage::Function { is_replaceable: false, .. });
            callees.body(callee.function().filter(is_final)?)
        };
        let is_known = |callee: &Expr| {
            self.is_inert(callee) || self.reach(callee) == Reach::Reads || is_among(READING, self.library(callee))
        };
        let is_harmless = |node: Node| match node {
            Node::Expr(Expr { kind: ExprKind::Assign { target, .. }, .. }) => {
                root(target).and_then(Expr::variable).is_some_and(|id| !symbols[id].is_lasting())
            }
            Node::Expr(Expr { kind: ExprKind::Call(callee, _), .. }) => is_known(callee) || body(callee).is_some(),
            Node::Expr(Expr { kind: ExprKind::Unknown(_), .. })
            | Node::Stmt(Stmt { kind: StmtKind::Unknown(_), .. }) => false,
            Node::Expr(_) | Node::Stmt(_) => true,
        };
        let writes = |it: &Function| it.refusal.is_some() || !Node::Stmt(&it.body).all().all(is_harmless);
        is_known(callee) || body(callee).is_some_and(|it| !callees.writers(writes).contains(&it.function.symbol))
    }

    fn reach(&self, callee: &Expr) -> Reach {
        let storage = callee.function().map(|id| &self.file.unit.symbols[id].storage);
        if let Some(Storage::Function { reach, .. }) = storage { *reach } else { Reach::Anything }
    }

    /// Notes an obstacle if a team would leave some of the C library's state in its other threads.
    pub(super) fn library_state(&mut self, span: Span, body: &'u Stmt) {
        let file = self.file;
        let code = |body: &'u Stmt| {
            let all = file.callees.reached(body).map(|it| &it.function.body).chain([body]);
            all.flat_map(|body| Node::Stmt(body).expressions())
        };
        let callees = |body| {
            code(body).filter_map(|it| if let ExprKind::Call(callee, _) = &it.kind { Some(callee) } else { None })
        };
        if let Some(name) = file.aliases.called(|name| is_among(FLOATING, name))
            && code(body).any(|it| it.ty.is_float())
        {
            self.snag(span, format!("the file calls `{name}`, which concerns only the thread that calls it"), false);
        }
        if file.aliases.called(|name| is_among(ERRNO, name)).is_some()
            && callees(body).any(|it| self.pure_name(it).is_some())
            && callees(&self.function.body).any(|it| is_among(ERRNO, self.library(it)))
        {
            self.snag(span, "the function uses `errno`, which a call here may set in another thread", false);
        }
    }

    pub(super) fn call(&mut self, callee: &'u Expr, arguments: &'u [Expr], expr: &'u Expr) -> Value {
        let first = self.trace.accesses.len();
        self.value(callee);
        let values = Vec::from_iter(arguments.iter().map(|argument| self.value(argument)));
        let why = match self.followed(callee, arguments.len()) {
            Ok(function) => return self.inline(function, arguments, values, expr, first),
            Err(why) => why,
        };
        let (name, span) = (self.library(callee), expr.span);
        let cause = format!("the call of `{}` is not followed{why}", self.file.text.quote(callee.span));
        let is_number = |it: &Expr| it.ty.pointee().is_none() || matches!(it.kind, ExprKind::Fixed(None));
        let sources = Vec::from_iter(values.iter().flat_map(Value::variables));
        let is_contained = [READING, FILLING, PRINTING, CONTAINED].iter().any(|list| is_among(list, name));
        if pure(name).is_some() && expr.ty.pointee().is_none() && arguments.iter().all(is_number) {
            let operands = Vec::from_iter(values.into_iter().map(|value| self.as_number(value, span)));
            return Value::Number(self.opaque(name.into(), &operands, expr.ty.integer(), span));
        } else if is_among(ALLOCATING, name) {
            let origin = (Key::Fresh(span.first, self.activation.call), vec![Holder::Call(span.first)]);
            let ty = Type::from(TypeKind::Void).pointer();
            return self.unknown(&self.file.text.quote(span), &ty, Role::Opaque, self.here(), origin);
        } else if is_among(QUERIES, name) || is_among(TEAM_QUERIES, name) {
            return self.query(name, expr);
        } else if is_among("setjmp sigsetjmp setjmpex vfork getcontext", name.trim_start_matches('_')) {
            self.refuse(span, format!("`{name}` returns twice, which is not modelled"));
        } else if is_among(NEVER_RETURNING, name) && self.is_in_construct() {
            self.halt(name);
            return self.result(expr, Role::Opaque);
        } else if self.reach(callee) != Reach::Anything && !is_contained && !is_among(ERRNO, name) {
            return self.pure_call(callee, values, expr, cause);
        }
        // Without the function's body, any result that does not come from known numbers is a free input.
        let role = || if name.is_empty() { Role::Opaque } else { Role::Input };
        if is_contained {
            // With `%hhn`, what looks like text is written to.
            if is_among(CONTAINED, name) || !self.is_in_construct() || self.file.text.quote(span).contains("%hhn") {
                self.snag(span, cause, false);
            } else if is_among(PRINTING, name) {
                self.print(span);
            }
            arguments
                .iter()
                .zip(values)
                .enumerate()
                .for_each(|(at, (argument, value))| self.touch_argument(name, at, argument, value));
        } else {
            self.wild(span, cause, role());
        }
        let storage = callee.function().map(|id| &self.file.unit.symbols[id].storage);
        if is_among(NEVER_RETURNING, name) || matches!(storage, Some(Storage::Function { never_returns: true, .. })) {
            self.exit(super::statement::Exit::Away);
        }
        let has_numbers = arguments.iter().any(|argument| argument.ty.is_arithmetic() && argument.constant().is_none());
        let result = self.result(expr, if has_numbers { Role::Opaque } else { role() });
        // The file's own function may return only some values for some arguments.
        for var in result.variables().into_iter().filter(|_| name.is_empty() && expr.ty.is_arithmetic()) {
            self.trace.variables[var].sources.clone_from(&sources);
        }
        result
    }

    /// What a function of the library does to the object that an argument points to.
    fn touch_argument(&mut self, name: &str, position: usize, argument: &Expr, value: Value) {
        let pointees = [argument.unconverted(), argument].map(|it| it.ty.pointee());
        let (Value::Pointer(pointer), Some(pointee)) = (value, pointees[0].or(pointees[1])) else { return };
        let prints = is_among(PRINTING, name);
        // A stream has a lock of its own.
        if prints && matches!(pointee.kind, TypeKind::Record(_)) {
            return;
        }
        let is_text = (prints || name == "fopen") && pointee.integer().is_some_and(|it| it.bits == 8);
        let is_filled = is_among(FILLING, name) && position == 0;
        let is_const = pointees.iter().flatten().all(|it| it.is_const);
        let is_kept = is_const || is_text || is_among(READING, name) || is_among(FILLING, name);
        let place = Rc::new((*pointer).clone().anywhere());
        if !is_filled {
            self.record(place.clone(), false, argument.span);
        }
        if is_filled || !is_kept {
            self.record(place, true, argument.span);
            // What `scanf` stores is up to the input, and what `memset` does is not.
            let role = if is_filled { Role::Opaque } else { Role::Input };
            self.forget(&[Change::Base(pointer.base)].into_iter().collect(), role, self.here());
        }
    }

    fn print(&mut self, span: Span) {
        let base = self.trace.memory.base(Key::Output, "the output", Vec::new(), None);
        let place =
            Pointer::whole(base, self.trace.variables.result("output".into(), Vec::new(), None).0, Shape::none());
        self.record(place.into(), true, span).into_iter().for_each(|access| access.is_atomic = true);
    }

    /// The program ends here, in a construct. What it printed on the way out is then of no concern either.
    fn halt(&mut self, name: &str) {
        let (guard, frame, trace) = (self.state.guard, self.frame(), &mut self.trace);
        if !self.state.is_dead && name != "unreachable" {
            let claim =
                if name.contains("assert") { "no `assert` fails".into() } else { format!("`{name}` is not reached") };
            trace.claims.push((frame, claim));
            for access in trace.accesses.iter_mut().rev().take_while(|it| it.guard == guard && it.frame == frame) {
                access.is_write &= !trace.memory.is_output(access.place.base);
            }
        }
        (self.state.is_dead, self.halts) = (true, self.halts + 1);
    }

    fn query(&mut self, name: &str, expr: &'u Expr) -> Value {
        let wanted =
            if name.contains("_team_num") || name.ends_with("_teams") { TeamKind::League } else { TeamKind::Parallel };
        let (is_live, mut answer) = (!self.state.is_dead, None);
        for id in self.open.clone().into_iter().rev().filter(|_| is_among(TEAM_QUERIES, name)) {
            let FrameKind::Team { thread, size, asks, kind } = &mut self.trace.frames[id].kind else { continue };
            let is_own = *kind == wanted || (*kind, wanted) == (TeamKind::Callers, TeamKind::Parallel);
            *asks |= is_live && (is_own || wanted == TeamKind::Parallel);
            match name {
                _ if *kind == TeamKind::Tasks => {
                    self.snag(expr.span, "which thread runs a task is not modelled", false);
                    break;
                }
                "omp_get_thread_num" | "omp_get_team_num" if is_own => answer = Some(*thread),
                "omp_get_num_threads" | "omp_get_num_teams" if is_own => answer = Some(*size),
                _ => continue,
            }
            break;
        }
        let role = if self.is_in_construct() || is_among(TEAM_QUERIES, name) { Role::Opaque } else { Role::Input };
        answer.map_or_else(|| self.result(expr, role), |var| Value::Number(var.into()))
    }

    /// A call of a `const` or a `pure` function. The second reads whatever it can reach, of what the construct changes.
    fn pure_call(&mut self, callee: &Expr, values: Vec<Value>, expr: &'u Expr, cause: String) -> Value {
        let given =
            values.iter().filter_map(|it| if let Value::Pointer(pointer) = it { Some(pointer.base) } else { None });
        let (given, mut operation) = (Vec::from_iter(given), format!("call {:?}", callee.function()));
        if self.reach(callee) == Reach::Reads || !given.is_empty() {
            let Some(construct) = self.outermost().filter(|_| self.is_in_construct()) else {
                self.snag(expr.span, cause, true);
                return self.result(expr, Role::Opaque);
            };
            if let Some(own) = self.file.unit.symbols.iter().find(|it| it.is_per_thread) {
                self.snag(expr.span, format!("it may read the `threadprivate` variable `{}`", own.name), false);
            }
            let changed = self.summary(construct).changes.into_iter().filter_map(|change| match change {
                Change::Base(base) => Some(base).filter(|base| self.trace.memory.is_exposed(*base)),
                Change::Exposed => None,
            });
            let (bases, others): (BTreeSet<_>, BTreeSet<_>) = changed.partition(|base| self.can_reach(&given, *base));
            for base in others {
                let (name, other) = (self.file.text.quote(callee.span), &self.trace.memory[base].name);
                self.trace.claims.push((self.frame(), format!("`{name}` does not read `{other}`")));
            }
            for base in &bases {
                let own = self.bindings.values().find(|cell| cell.base == *base).map(|cell| cell.version);
                let version = own
                    .unwrap_or_else(|| self.trace.variables.add(String::new(), Role::Opaque, Scope::default(), None));
                let place = Pointer { path: vec![Step::Anywhere], ..Pointer::whole(*base, version, Shape::none()) };
                self.record(place.into(), false, expr.span);
            }
            if !bases.is_empty() || self.summary(construct).changes.contains(&Change::Exposed) {
                return self.result(expr, Role::Opaque);
            }
            operation += &format!(" in {construct}");
        }
        if !expr.ty.is_arithmetic() {
            return self.result(expr, Role::Opaque);
        }
        let operands = Vec::from_iter(values.into_iter().map(|value| self.as_number(value, expr.span)));
        Value::Number(self.opaque(operation, &operands, expr.ty.integer(), expr.span))
    }

    /// Whether a function elsewhere can find a base, from the globals and from what its arguments point to.
    fn can_reach(&self, given: &[BaseId], base: BaseId) -> bool {
        let (memory, symbols) = (&self.trace.memory, &self.file.unit.symbols);
        let is_near = match memory[base].key {
            Key::Cell(..) | Key::Section(..) => memory.is_exposed(base),
            Key::Row(container, _) => self.can_reach(given, container),
            Key::Either(a, b) => self.can_reach(given, a) || self.can_reach(given, b),
            Key::Held(symbol) => symbols[symbol].is_lasting(),
            Key::Fresh(..) | Key::Fixed | Key::Result(..) | Key::Output => false,
        };
        is_near || given.iter().any(|it| memory.kinship(*it, base).may_overlap()) || memory.may_be_stored(base)
    }
}
