// A group does a square tile. Inputs that run across the output are read along
// their own fastest axis into local memory, whose odd pitch spreads a column over the banks.

#define LANES LEAST(GROUP, TILE)
#define AT(k) (at[k] + x * STEP(k) + y * CROSS(k))

KERNEL void strewn_kernel(BUFFERS, GEOMETRY) {
	TILES
	CONSTANTS
	const i64 band = QUOTIENT(GROUP_ID, G.chunks), row = QUOTIENT(band, G.strips);
	const i64 left = (GROUP_ID - band * G.chunks.n) * TILE, top = (band - row * G.strips.n) * TILE;
	const int width = LEAST(G.n - left, TILE), height = LEAST(G.cols - top, TILE);
	i64 at[OPERANDS];
	EACH(k) at[k] = G.offset[k] + left * G.step[k] + top * G.cross[k];
	LOCATE(at, row, 0, G.rank, AXES)
	for (int x = LOCAL_ID / LANES; x < width; x += GROUP / LANES)
		for (int y = LOCAL_ID % LANES; y < height; y += LANES) {
			STAGE
		}
#if GROUP > 1
	BARRIER;
#endif
	for (int y = LOCAL_ID / LANES; y < height; y += GROUP / LANES)
		for (int x = LOCAL_ID % LANES; x < width; x += LANES)
			OUTPUT(AT(0)) = VALUE;
}
