//! The short forms in Lean's names, and the English for them.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// The first reading of each short form is the one used to put a declaration into words.
const TABLE: &str = "
abs: absolute value, modulus; add: addition, plus, sum, additive; adj: adjacent, adjoint, adjacency, adjunction;
adjunction: adjunction, adjoint; ae: almost everywhere, almost surely; aeval: polynomial evaluation; alg: algebra, algebraic;
antisymm: antisymmetric; antitone: decreasing, nonincreasing; app: component; append: append, concatenation, concatenate;
arg: argument; assoc: associative, associativity; aut: automorphism; bdd: bounded; bij: bijection;
bijective: bijective, bijection; bilin: bilinear; bot: bottom, trivial, least; card: cardinality, size, number, order, count;
cat: category; ceil: ceiling; char: characteristic, character; charpoly: characteristic polynomial; choose: binomial coefficient;
clm: continuous linear map; cod: codomain; coe: coercion, cast; coeff: coefficient; comap: pullback, preimage;
comm: commutative, commute, abelian, symmetric; comp: composition, compose, composite; compl: complement; cond: conditional, conditioning;
cond exp: conditional expectation; congr: congruence; conj: conjugate, conjugation; cons: cons, prepend; const: constant;
cont: continuous; cont diff: continuously differentiable, smooth; coprod: coproduct; cos: cosine; cpow: complex power; def: definition, definite;
deg: degree; deriv: derivative; det: determinant; diag: diagonal; diam: diameter; diff: difference, differentiable; dim: dimension;
disj: disjoint; discr: discriminant; dist: distance, metric; distrib: distributive, distribute; div: division, quotient, divided; dom: domain;
dvd: divides, divisible, divisor, multiple; elem: element; emb: embedding; enat: extended natural; end: endomorphism;
ennreal: extended nonnegative real; epi: epimorphism; eq: equals, equal, equality, same, coincide; equiv: equivalence, isomorphism, bijection, isomorphic;
erase: erase, remove, delete; ereal: extended real; eval: evaluation, evaluate; exists: exists, there, some, admits, existence; exp: exponential;
ext: extensionality, determined; fderiv: derivative, differential, frechet; fg: finitely generated; fin: finite; findim: finite dimensional;
finite: finite, finitely generated; finrank: dimension, rank; finset: finite set; finsupp: finitely supported function; fintype: finite type;
fn: function; forall: every, all, each, any; fract: fractional part; fst: first, projection; fun: function; gcd: greatest common divisor;
ge: greater or equal; gen: generalized, generated; geom: geometric; glb: greatest lower bound, infimum; grp: group; gt: greater than;
hom: homomorphism, morphism; homeomorph: homeomorphism; icc: closed interval; ico: half open interval; id: identity; idem: idempotent; idx: index;
iff: if and only if, equivalent, characterization, exactly when, criterion; im: imaginary part; imp: implies; indep: independent; inf: infimum, meet, intersection;
inj: injective; injective: injective, injection; inner: inner product; inst: instance; int: integer; inter: intersection, intersect; inv: inverse, reciprocal;
ioc: half open interval; ioo: open interval; irrefl: irreflexive; iso: isomorphism, isomorphic; ker: kernel; lcm: least common multiple;
le: less or equal, at most, inequality, bounded, bound, at least, contained; len: length; lim: limit; lin: linear; lintegral: lebesgue integral; log: logarithm;
lt: less than, strictly, smaller, greater; lub: least upper bound, supremum; map: map, image, pushforward, preserves; max: maximum, maximal; mem: member, element, belongs, contains, lies, membership;
mfderiv: manifold derivative; min: minimum, minimal; minpoly: minimal polynomial; mk: constructor; mod: modulo, remainder, module;
mono: monotone, monomorphism, monotonicity; monotone: monotone, increasing, nondecreasing; mul: multiplication, product, times, multiplicative, multiply; mv: multivariate;
nat: natural number, natural; nat trans: natural transformation; ne: not equal, distinct, different, nonzero; neg: negation, negative; nhds: neighborhood, neighbourhood, near;
nil: empty list, empty; nnnorm: norm; nnreal: nonnegative real; nodup: no duplicates; nonneg: nonnegative; nonpos: nonpositive; num: numerator, number; obj: object;
one: one, identity, unit; op: opposite; partrec: partial recursive; perm: permutation; pi: pi, product; pid: principal ideal domain; pmf: probability mass function;
poly: polynomial; pos: positive; pow: power, exponent, exponentiation; pred: predecessor, predicate; primrec: primitive recursive; prob: probability; prod: product, pair;
proj: projection; quot: quotient; rat: rational; re: real part; rec: recursion, induction; refl: reflexive; rel: relation; rep: representation; repr: representation, coordinates;
rev: reverse; rpow: real power; sdiff: set difference, difference; self: itself; seq: sequence; sin: sine; smul: scalar multiplication, action, scalar, scaling;
snd: second, projection; span: span, generated; spec: spectrum; sq: square, squared; sqrt: square root; ssubset: proper subset; std: standard; sub: subtraction, minus, difference;
subset: subset, contained, inclusion; succ: successor, next; sum: sum, summation; summable: summable, converges; sup: supremum, join; surj: surjective;
surjective: surjective, onto, surjection; symm: symmetric, inverse, symmetry; t2: hausdorff; tan: tangent; tendsto: tends to, converges, limit, convergence; tfae: equivalent;
tmul: tensor product; top: top, whole, infinity, topological; tprod: infinite product; trans: transitive, composition, transitivity; tsum: infinite sum, series;
ufd: unique factorization domain; unit: unit, invertible; univ: whole space, universal; vadd: translation; val: value, valuation; vec: vector; wf: well founded;
zero: zero, vanishes; zmod: integers modulo; zpow: integer power
";

/// Each short form with its readings.
pub fn all() -> impl Iterator<Item = (&'static str, impl Iterator<Item = &'static str>)> {
    let entries = TABLE.split(';').filter_map(|entry| entry.split_once(':'));
    entries.map(|(short, readings)| (short.trim(), readings.split(',').map(str::trim)))
}

/// The usual reading of a word from a name.
pub fn expand(word: &str) -> &str {
    static FIRST: LazyLock<FxHashMap<&str, &str>> = LazyLock::new(|| {
        all().filter_map(|(short, mut readings)| Some((short, readings.next()?))).collect()
    });
    FIRST.get(word).copied().unwrap_or(word)
}
