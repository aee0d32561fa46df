// A group reduces one slice (a chunk of each row in a band) for a block of
// outputs, each of which has a team of items. An item combines a run of values
// before it adds that to its sum, and the team's sums meet in a tree, so no
// chain of roundings is long.
//
// A group of one item keeps WIDE sums instead: ALONG a row, or for adjacent outputs.

#if ALONG
#define AT(k) (at[k] + (i + w) * STEP(k))
#else
#define AT(k) (at[k] + i * STEP(k) + w * CROSS(k))
#endif

KERNEL void strewn_kernel(BUFFERS, GEOMETRY) {
	CONSTANTS
	const int team = 1 << BITS(team_bits), slots = GROUP >> BITS(team_bits), lanes = 1 << BITS(lane_bits);
	const int member = (LOCAL_ID >> BITS(member_shift)) & (team - 1);
	const i64 slice = QUOTIENT(GROUP_ID, G.blocks), band = QUOTIENT(slice, G.chunks);
	const i64 output = (GROUP_ID - slice * G.blocks.n) * slots + ((LOCAL_ID >> BITS(slot_shift)) & (slots - 1));
	const i64 lo = (slice - band * G.chunks.n) * G.chunk, hi = LEAST(lo + G.chunk, G.n);
	const i64 top = band * G.height, bottom = output < G.outputs ? LEAST(top + G.height, G.rows) : 0;
	const i64 matrix = QUOTIENT(output, G.strips), col = (output - matrix * G.strips.n) * (ALONG ? 1 : WIDE);
	const int width = ALONG || WIDE == 1 ? WIDE : LEAST(G.cols - col, WIDE), stride = ALONG ? WIDE : lanes;

	i64 base[OPERANDS];
	EACH(k) base[k] = G.offset[k] + col * G.cross[k];
	LOCATE(base, matrix, 0, G.kept, AXES / 2)

	result sum[WIDE], run[WIDE];
	for (int w = 0; w < width; w++) sum[w] = identity;
	for (i64 row = top + (member >> BITS(lane_bits)); row < bottom; row += team >> BITS(lane_bits)) {
		i64 at[OPERANDS];
		EACH(k) at[k] = base[k];
		LOCATE(at, row, BOUND(G.kept, AXES / 2), G.rank, AXES / 2)
		for (i64 i = lo + (member & (lanes - 1)); i < hi;) {
			for (int w = 0; w < width; w++) run[w] = identity;
			for (const i64 end = LEAST(i + RUN * stride, hi); i < end; i += stride) {
				const int count = ALONG ? LEAST(hi - i, WIDE) : width;
				for (int w = 0; w < count; w++) run[w] = COMBINE(run[w], VALUE);
			}
			for (int w = 0; w < width; w++) sum[w] = COMBINE(sum[w], run[w]);
		}
	}

#if ALONG
	for (int apart = WIDE / 2; apart > 0; apart /= 2)
		for (int w = 0; w < apart; w++) sum[w] = COMBINE(sum[w], sum[w + apart]);
#elif GROUP > 1
	LOCAL result sums[GROUP];
	sums[LOCAL_ID] = sum[0];
	for (int apart = GROUP / 2; apart > 0; apart /= 2) {
		BARRIER;
		if (apart < team && member < apart)
			sums[LOCAL_ID] = COMBINE(sums[LOCAL_ID], sums[LOCAL_ID + (apart << G.member_shift)]);
	}
	sum[0] = sums[LOCAL_ID];
#endif
	if (member == 0 && output < G.outputs)
		for (int w = 0; w < (ALONG ? 1 : width); w++) OUTPUT(base[0] + slice * G.pitch + w * CROSS(0)) = sum[w];
}
