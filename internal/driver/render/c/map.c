// A group does a chunk of each row in a band. An item loads a batch before it
// stores any of it, so that several of its loads are in flight.

#define AT(k) (at[k] + j * STEP(k))

KERNEL void strewn_kernel(BUFFERS, GEOMETRY) {
	CONSTANTS
	const int lanes = 1 << BITS(lane_bits);
	const i64 band = QUOTIENT(GROUP_ID, G.chunks);
	const i64 lo = (GROUP_ID - band * G.chunks.n) * G.chunk, hi = LEAST(lo + G.chunk, G.n);
	const i64 top = band * G.height, bottom = LEAST(top + G.height, G.rows);
	for (i64 row = top + (LOCAL_ID >> BITS(lane_bits)); row < bottom; row += GROUP >> BITS(lane_bits)) {
		i64 at[OPERANDS];
		EACH(k) at[k] = G.offset[k];
		LOCATE(at, row, 0, G.rank, AXES)
		for (i64 i = lo + (LOCAL_ID & (lanes - 1)); i < hi; i += BATCH * lanes) {
			result batch[BATCH];
			UNROLL for (int b = 0; b < BATCH; b++) {
				const i64 j = i + b * lanes;
				if (j < hi) batch[b] = VALUE;
			}
			UNROLL for (int b = 0; b < BATCH; b++) {
				const i64 j = i + b * lanes;
				if (j < hi) OUTPUT(AT(0)) = batch[b];
			}
		}
	}
}
