//! Calls. `sqrt(x)` only reads `x`; `scanf("%d", &n)` touches only what it is given; any other may do anything.

use super::Walk;
use super::aliases::Holder;
use super::memory::Key;
use super::state::{Change, Value};
use super::trace::FrameKind;
use super::variables::Role;
use crate::c::ir::{Expr, ExprKind, Node, Span, Stmt, Storage, Type, TypeKind};
use crate::c::is_among;

/// The functions of `math.h` that touch no memory, each also with `f` or `l` after it, and `abs`.
const PURE: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh erf erfc exp exp10 exp2 expm1 fabs \
    fdim floor fma fmax fmin fmod hypot ilogb j0 j1 jn ldexp llrint llround log log10 log1p log2 logb lrint lround \
    nearbyint nextafter nexttoward pow remainder rint round scalbln scalbn sin sinh sqrt tan tanh tgamma trunc y0 y1 yn \
    isnan isinf isinf_sign isfinite isnormal signbit fpclassify isgreater isgreaterequal isless islessequal \
    islessgreater isunordered roundeven significand drem finite scalb abs labs llabs inf huge_val nan";

const ALLOCATING: &str = "malloc calloc aligned_alloc";

/// Functions that touch only what their arguments point to, and state of the library's own. The first only read text.
const PRINTING: &str =
    "printf fprintf puts fputs putchar fputc fflush perror atoi atol atof strlen strcmp fopen fclose";
const CONTAINED: &str = "free scanf fscanf sscanf sprintf snprintf strtol strtod memset memcpy memmove fread fwrite fgets \
    rand srand drand48 srand48 clock time gettimeofday clock_gettime omp_get_wtime omp_get_max_threads \
    omp_get_num_procs omp_set_num_threads omp_set_dynamic";

/// Functions that set or read the floating-point environment, of which each thread has its own.
const FLOATING: &str = "fesetround fesetenv feupdateenv fetestexcept fegetexceptflag fegetenv";

/// What `errno` expands to on the usual systems. Each thread has its own.
const ERRNO: &str = "__errno_location __error __errno _errno";

const NEVER_RETURNING: &str = "exit _Exit abort unreachable trap";

/// The name of a function of `math.h` without its suffix.
fn pure(name: &str) -> Option<&str> {
    [Some(name), name.strip_suffix(['f', 'l'])].into_iter().flatten().find(|name| is_among(PURE, name))
}

impl<'u> Walk<'u, '_> {
    /// The name of the library function that is called, unless the file defines its own.
    pub(super) fn library(&self, callee: &Expr) -> &'u str {
        let symbol = callee.function().map(|id| &self.file.unit.symbols[id]);
        let is_own = |storage: &Storage| matches!(storage, Storage::Function { is_defined: true, .. });
        symbol.filter(|it| !is_own(&it.storage)).map_or("", |it| it.name.trim_start_matches("__builtin_"))
    }

    pub(super) fn pure_name(&self, callee: &Expr) -> Option<&'u str> {
        pure(self.library(callee))
    }

    /// Notes an obstacle if a team would leave some of the C library's state in its other threads.
    pub(super) fn library_state(&mut self, span: Span, body: &'u Stmt) {
        let callees = |body| {
            Node::Stmt(body)
                .expressions()
                .filter_map(|it| if let ExprKind::Call(callee, _) = &it.kind { Some(callee) } else { None })
        };
        if let Some(name) = self.file.aliases.called(|name| is_among(FLOATING, name))
            && Node::Stmt(body).expressions().any(|it| it.ty.is_float())
        {
            self.snag(span, format!("the file calls `{name}`, which concerns only the thread that calls it"), false);
        }
        if self.file.aliases.called(|name| is_among(ERRNO, name)).is_some()
            && callees(body).any(|it| self.pure_name(it).is_some())
            && callees(&self.function.body).any(|it| is_among(ERRNO, self.library(it)))
        {
            self.snag(span, "the function uses `errno`, which a call here may set in another thread", false);
        }
    }

    pub(super) fn call(&mut self, callee: &'u Expr, arguments: &'u [Expr], expr: &'u Expr) -> Value {
        self.value(callee);
        let values = Vec::from_iter(arguments.iter().map(|argument| self.value(argument)));
        let (name, span) = (self.library(callee), expr.span);
        let cause = format!("the call of `{}` is not followed", self.file.text.quote(callee.span));
        let is_number = |it: &Expr| it.ty.pointee().is_none() || matches!(it.kind, ExprKind::Fixed(None));
        let sources = Vec::from_iter(values.iter().flat_map(Value::variables));
        if pure(name).is_some() && expr.ty.pointee().is_none() && arguments.iter().all(is_number) {
            let operands = Vec::from_iter(values.into_iter().map(|value| self.as_number(value, span)));
            return Value::Number(self.opaque(name.into(), &operands, expr.ty.integer(), span));
        } else if is_among(ALLOCATING, name) {
            let origin = (Key::Fresh(span.first), vec![Holder::Call(span.first)]);
            let ty = Type::from(TypeKind::Void).pointer();
            return self.unknown(&self.file.text.quote(span), &ty, Role::Opaque, self.here(), origin);
        } else if let ("omp_get_thread_num" | "omp_get_num_threads", Some(team)) = (name, self.team())
            && let FrameKind::Team { thread, size, asks } = &mut self.trace.frames[team].kind
        {
            *asks |= !self.state.is_dead;
            return Value::Number(if name == "omp_get_thread_num" { *thread } else { *size }.into());
        } else if name.contains("setjmp") || is_among("vfork getcontext", name) {
            self.refuse(span, format!("`{name}` returns twice, which is not modelled"));
        }
        // Without the function's body, any result that does not come from known numbers is a free input.
        let role = || if name.is_empty() { Role::Opaque } else { Role::Input };
        if is_among(PRINTING, name) || is_among(CONTAINED, name) {
            self.snag(span, cause, false);
            for (argument, value) in arguments.iter().zip(values) {
                let (Value::Pointer(pointer), Some(pointee)) = (value, argument.unconverted().ty.pointee()) else {
                    continue;
                };
                let is_text = is_among(PRINTING, name) && pointee.integer().is_some_and(|it| it.bits == 8);
                let place = std::rc::Rc::new((*pointer).clone().anywhere());
                self.record(place.clone(), false, argument.span);
                if !pointee.is_const && !is_text {
                    self.record(place, true, argument.span);
                    self.forget(&[Change::Base(pointer.base)].into_iter().collect(), role(), self.here());
                }
            }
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
}
