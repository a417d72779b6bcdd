//! The meaning of a program, by running it for every allowed value of its parameter.

use super::dice::points;
use super::expr::Expr;
use super::programs::{Plan, Sketch, WINDOW};
use legality::Site;
use std::collections::BTreeSet;

pub struct Run {
    pub statement: usize,
    /// The parameter, then the counters.
    pub point: Vec<i64>,
    pub original: Vec<i64>,
}

pub struct Trace {
    /// By the parameter, then in the order of the program.
    pub runs: Vec<Run>,
    /// Two references to one element, at least one a write, and their runs, the earlier first.
    pub conflicts: Vec<([Site; 2], [usize; 2])>,
}

fn padded(key: &[Expr], point: &[i64], length: usize) -> Vec<i64> {
    (0..length).map(|at| key.get(at).map_or(0, |term| term.value(point))).collect()
}

impl Trace {
    pub fn of(sketch: &Sketch) -> Trace {
        let length = sketch.bodies.iter().map(|body| body.order.len()).max().unwrap_or(0);
        let mut runs = Vec::new();
        for (statement, body) in sketch.bodies.iter().enumerate() {
            let all = points(&[vec![sketch.sizes.clone()], vec![WINDOW; body.depth]].concat());
            for point in all.into_iter().filter(|point| body.domain.holds(point)) {
                runs.push(Run { statement, original: padded(&body.order, &point, length), point });
            }
        }
        runs.sort_by(|a, b| (a.point[0], &a.original, a.statement).cmp(&(b.point[0], &b.original, b.statement)));
        let mut touches = Vec::new();
        for (number, Run { statement, point, .. }) in runs.iter().enumerate() {
            for (reference, touch) in sketch.bodies[*statement].touches.iter().enumerate() {
                let element = (point[0], touch.array, padded(&touch.subscripts, point, touch.subscripts.len()));
                touches.push((element, number, Site { statement: *statement, reference }, touch.is_write));
            }
        }
        touches.sort();
        let groups = touches.chunk_by(|a, b| a.0 == b.0);
        let pairs = groups.flat_map(|group| group.iter().flat_map(move |x| group.iter().map(move |y| (x, y))));
        let conflicts = pairs.filter(|(x, y)| x.1 < y.1 && (x.3 || y.3)).map(|(x, y)| ([x.2, y.2], [x.1, y.1]));
        Trace { runs, conflicts: conflicts.collect() }
    }

    /// The conflicts that the plan does not keep in order.
    pub fn broken<'a>(&'a self, plan: &'a Plan) -> impl Iterator<Item = ([Site; 2], [&'a Run; 2])> {
        let length = plan.keys.iter().map(Vec::len).max().unwrap_or(0);
        let keys: Vec<_> = self.runs.iter().map(|run| padded(&plan.keys[run.statement], &run.point, length)).collect();
        let broken = self.conflicts.iter().filter(move |([src, dst], [x, y])| {
            match (0..length).find(|at| keys[*x][*at] != keys[*y][*at]) {
                Some(at) if keys[*x][at] > keys[*y][at] => true,
                Some(at) => [src, dst].iter().all(|site| plan.parallel[site.statement].contains(&at)),
                None => src.statement >= dst.statement,
            }
        });
        broken.map(|(sites, runs)| (*sites, runs.map(|at| &self.runs[at])))
    }

    pub fn broken_pairs(&self, plan: &Plan) -> Vec<[Site; 2]> {
        let mut pairs = BTreeSet::new();
        self.broken(plan).for_each(|(sites, _)| _ = pairs.insert(sites));
        pairs.into_iter().collect()
    }
}
