"""Every tuned number of the native solver is here, under the steps of docs/method.md.

They set its speed, never its truth: the certificate holds whatever they are. Widths are in units of the
margin, and reaches in margin radii. Parts of the gap are shares of the objective, as `tol` is.
"""

# Step 2, start
COLD_WIDTH = 1.0  # of the first smoothing: as wide as the margin, so that the first rounds are easy
CROWDED_PAIRS = 4_000_000  # a first working set above this is slow to pass over ...
CROWDED_PAIRS_PER_ROW = 200  # ... unless the rows are so many that it is normal
CROWDED_GROWTH = 3  # of L at a crowded start: the margin shrinks ninefold, and takes in far fewer rows
MANY_FEATURES = 250  # from here on, the discriminant axes are the start ...
LOW_RANK_WORTH = 2  # ... unless their loss is this many times the identity's: a low rank makes passes cheap
GAP_BEFORE_TRUNCATION = 0.1  # under a rank limit, a full fit this rough shows which directions to keep

# Step 3, scan: how far
NEAR_REACH = 1.08  # enough for a metric that has settled
FAR_REACH = 1.25  # for one that still moves
RETAINED_REACH = 1.15  # times the reach: a pair of the set stays, so that it does not come and go
BACKTRACKED_REACH = 2.2  # halfway back, the pairs that were missed are within twice the margin radius
FULL_REACH_RANK = 16  # above it, every reach shrinks ...
REACH_POWER = 0.5  # ... as the spread of a sum of that many squares does
SMALL_SET_PAIRS = 5000  # a working set below this ...
SMALL_SET_PAIRS_PER_ROW = 8  # ... plus this for each row costs too little to be worth thinning
SEPARABLE_PUSH = 1e-6  # of the objective: below it few pairs hold the classes apart, and all of them stay

# Step 3, scan: when
MOST_ROUNDS_UNSCANNED = 4  # however calm the rounds seem
SCAN_AFTER_GAIN = 0.05  # a round that gains this much has moved far enough to meet new pairs
TOL_OVER_MISSED = 4  # scans go on while the last one found more than tol / this
MOVING_MISSED = 0.02  # a scan that finds this much shows that the metric is still moving

# Step 3, scan: when a step has left the working set behind
SCAN_CEILING = 1.01  # times the expected loss: a scan that passes it is abandoned
CONVEX_SCAN_CEILING = 1.2  # times that: here a worse step does no harm, and shows which pairs were missing
MOST_BACKTRACKS = 12  # halvings, after which nothing is left of the step
FAILED_SET_RISE = 1.005  # times the expected loss: a scan that finds more shows that the set did not hold

# Step 4, descend: the length of a round
COLD_ITERATIONS = 5  # the first working set says little about distant metrics
WARM_ITERATIONS = 20  # a refit starts with a set that will hold
LEAST_ITERATIONS = 10  # of later rounds: fewer would not repay the preconditioner
MOST_ITERATIONS = 400  # so that the certificate is still checked often
ITERATION_GROWTH = 1.4  # a restart costs L-BFGS its memory, so slow rounds grow longer
EXPECTED_RESIDUAL_FALL = 3  # a round that divides the residual by less is slow

# Step 4, descend: precision
FLOAT32_NOISE = 1e-6  # the relative error of a loss, which the line search forgives
FLOAT64_NOISE = 1e-13  # likewise
FLOAT64_BELOW_GAP = 1e-4  # float32 gradients can't close a smaller gap
FLOAT64_AFTER_IDLE = 3  # rounds without progress, for which float32 may be to blame

# Step 4, descend: the curvature's estimate
KINK_HALF_WIDTH = 0.5  # a triplet this close to the kink is counted, which gives a density per unit margin
LEAST_SAMPLE = 800  # pairs searched, and triplets used: steady enough, and cheaper than a pass
SEARCH_ONE_PAIR_IN = 50  # of a large working set ...
MOST_SEARCHED_PAIRS = 10_000  # ... up to this many
TRIPLETS_PER_FEATURE = 30  # enough for a d × d covariance
STALE_CURVATURE = 0.01  # it is estimated again once the loss has changed by this share
CORRECTION_RANGE = 0.03, 30  # of what L-BFGS reports about the estimate, since one round can mislead

# Step 4, descend: the projected step and the preconditioner
FIRST_INVERSE_STEP = 4.0  # a quarter of the step that the curvature suggests, which is only an estimate
INVERSE_STEP_GROWTH = 8.0  # each trial costs a pass, so the step shrinks fast
RANK_GROWTH = 2  # in one step, since most directions that look useful from afar are not ...
LEAST_NEW_ROWS = 32  # ... plus this many
PROJECTED_TRIALS = 10  # by then the step is next to nothing
PROJECTED_CEILING = 1.02  # times the loss: a slight rise is worth the rows that the step drops or restores
HOPELESS_LOSS = 2  # times that ceiling: a step with a scan of its own is given up here
CURVATURE_FLOOR = 1e-14  # of the largest: keeps the scale of a flat direction finite

# Step 4, descend: within the span of L
SPAN_MOST_RANK = 0.15  # of the features: above it, the span of two factors is not much smaller
SPAN_LEAST_SAVING = 2  # the products with L must cost this many times the pairs
FULL_ITERATIONS = 0.4  # of a round's are in all directions, and turn the span ...
LEAST_FULL_ITERATIONS = 6  # ... but no fewer
SPAN_ITERATIONS = 1.5  # times a round's: they are cheap

# Step 4, descend: the Hessian itself
HESSIAN_MOST_FEATURES = 24  # it has d⁴ entries
HESSIAN_LEAST_PAIRS = 200_000  # below this, the passes that it saves are cheap
HESSIAN_PAIRS_PER_ENTRY = 10  # with fewer, it costs more than a pass or two
HESSIAN_TRIPLETS = 5000  # are sampled, and every one with an outlier
HESSIAN_CHUNK = 2048  # triplets at once: bounds the memory, and the wait after Stop
HESSIAN_DAMPING = 0.1  # of the estimated curvature: rotations of L have none of their own
HESSIAN_JITTER = 1e-12  # of its trace, so that rounding can't fail the Cholesky factorisation

# Step 4, descend: the cost of a pass, which says how many threads it is worth
HINGE_COST = 16  # a pair costs its columns, and this many more for its hinges
ROW_COST = 3  # a row's targets cost as much as this many pairs ...
COLUMNS_PER_PAIR = 16  # ... and its product with L one more for this many columns, since BLAS is faster

# Step 4, descend: L-BFGS
LBFGS_MEMORY = 100  # steps: a pass costs far more than the recursion, so nearly all are kept
FLAT_SLOPE = 1e-24  # of the loss: a direction that promises less ends the round
LINE_SEARCH_TRIALS = 12  # more would only search the noise
SUFFICIENT_DECREASE = 1e-4  # Wolfe's c₁, at its usual value
SUFFICIENT_FLATTENING = 0.9  # Wolfe's c₂, at its usual value
MOST_OVERSHOOT = 0.95  # of the first slope, uphill: this still judges a step when noise hides the decrease
STEP_GROWTH = 3  # of a step that was too short
STEP_SHRINKAGE = 0.1, 0.6  # of one that was too long: bounds on the secant's guess

# Step 5, certify: narrowing the smoothing
SMOOTHING_SHARE = 0.6  # of tol, for the smoothing's part of the gap; the others close more cheaply
SMOOTHING_BALANCE = 0.15  # of the other parts: no less is asked, since a narrow hinge slows their closing
NARROWING_SAFETY = 0.9  # aims a little past the wanted width, to save a round
FASTEST_NARROWING = 0.25  # in a round, so that the last point stays a good start
LEAST_WIDTH = 1e-7  # of the smoothing: a narrower one is lost in the distances' rounding error

# Step 5, certify: the method of multipliers
MULTIPLIERS_AFTER_ROUNDS = 6  # narrowing alone ends most fits sooner
SEPARABLE_AFTER_ROUNDS = 1  # but not those in which no triplet is violated
MULTIPLIERS_BELOW_WIDTH = 0.02  # a narrower hinge is too ill-conditioned for L-BFGS
MOST_CENTRES = 1_000_000  # pairs × k: each takes memory, and time in every pass
INNER_ITERATIONS = 60  # the most between two moves of the centres ...
INNER_ITERATIONS_PER_IDLE = 40  # ... plus this for each round without progress
INNER_RESIDUAL_RATIO = 3  # a residual this many times the smoothing's part needs iterations, not narrowing
EXPECTED_SMOOTHING_FALL = 2  # moving the centres should divide its part by this, or the hinge is narrowed too
MULTIPLIER_NARROWING = 0.6  # gentle, since the centres do most of the work
WIDEN_AT_RESIDUAL_RATIO = 100  # times the smoothing's part: too ill-conditioned, as where rows repeat ...
WIDEN_AT_RESIDUAL = 0.1  # ... if the residual is also this large ...
WIDEN_AFTER_ITERATIONS = 30  # ... after rounds this long
WIDENING = 2  # undoes about one narrowing
MOST_WIDTH = 100  # by then the hinge is a parabola for every pair of the working set
BIAS_SHARE = 0.3  # of tol: what a slightly wider margin may cost, so that the least violations vanish
BIAS_OBJECTIVES = 0.01, 1  # below 1 the gap is absolute, so a small objective affords more bias
MOST_BIAS = 0.05  # stays inside the near reach

# Step 5, certify: the hinge's weight, where there is no room for centres
WANTED_DUAL = 0.1  # of a typical triplet: well above noise, and well below the limit of 1
LEAST_DUAL = 1e-9  # stands in for a dual of 0
SOFTENING_RANGE = 1 / 3, 1000  # divides the weight in a round; a violated triplet triples it

# Ending
PATIENCE = 20  # rounds without progress, after which the fit has stalled
GAP_PROGRESS = 0.95  # times the least gap so far: less is progress
TOL_OVER_NEGLIGIBLE = 10  # a change of the objective below tol / this is no change

# A collapsed metric: when it has a solver of its own
COLLAPSED_SHARE = 0.25  # of all pairs are in the first working set, where most tables have a few percent
COLLAPSED_PAIRS = 20_000  # with fewer, even thousands of passes are quick
SLOW_SCALE_PAIRS = 1_000_000  # from here on, the start looks for far rows ...
GLANCED_ROWS = 200  # ... first by the spreads of this many rows, which costs other tables next to nothing
COLLAPSED_MOST_FEATURES = 50  # Newton's equations cost d⁶
FAR_QUANTILE = 0.1  # a spread leaves out this share at each end, so that codes don't widen it
FAR_SPREADS = 20  # a far cell is this many spreads from its column's median
MOST_FAR_SHARE = 0.6  # of the rows: the groups must not have to model everything
MOST_FAR_TRIPLETS = 150_000_000  # far rows × rows × k, at 4 bytes each once they are in a group
KEPT_HIDDEN = 0.01  # of the loss that the groups hide is left for later, which spares most of the splits
MOST_GROUPS = 10_000  # each is a row of Newton's equations
KINDS = 50_021  # keys for triplets without a group: a prime, which leaves room for the groups in 16 bits

# A collapsed metric: passes
THINNING = 32  # one in this many of the far rows' pairs is searched first, for the identity's best multiple
BLOCK_TRIPLETS = 3_000_000  # of far rows at once: bounds the memory, and the wait after Stop
DENSE_ROWS = 16  # at once: their distances to all later rows stay in the cache

# A collapsed metric: the model
FIRST_PULL = 0.01  # of the objective: a start with most triplets still near the kink
COLLAPSED_WIDTH = 3  # times √tol: the smoothing then makes about a seventh of the gap
SAMPLED_PAIRS = 300_000  # a pass over them costs less than the model's solution
MODEL_TRIPLETS = 15_000  # for its Hessian, whose error sets how much a round gains
MODEL_HALF_WIDTH = 0.25  # a triplet this close to the kink is counted in it ...
LEAST_NEAR_KINK = 0.01  # ... or further, to take in this share of all: a flat model would have no minimum
PROBED_PAIRS = 3000  # are enough to count them
HESSIAN_DRIFT = 0.01  # of the objective: the Hessian is kept while its term for the way since is smaller
MODEL_SHARE = 0.3  # of tol: the model's own gap, which also keeps M's eigenvalues clear of 0 ...
HIDDEN_SHARE = 0.03  # ... or this share of the loss that the groups hide, if that is more ...
ROUGH_MODEL_GAP = 0.01  # ... up to this share of the objective
SCAN_GAP = 0.04  # on the sample, times its last error: the error that is left is then the larger
MOST_MODELS = 60  # the usual solver takes over after this many rounds ...
MODEL_PATIENCE = 4  # ... or rounds without progress

# A collapsed metric: the interior-point method
CENTRING = 0.3  # of M's mean eigenvalue is added to each, since a start near the boundary is slow
TO_THE_BOUNDARY = 0.98  # of the longest step that stays inside the cones
TRUST_IN_GUESS = 1 / 3  # a power of the predictor's length: a short one overstates the second order
AIMED_GAP = 0.7  # of the wanted one, and no less
MOST_INTERIOR_STEPS = 80  # 10 to 40 are usual
