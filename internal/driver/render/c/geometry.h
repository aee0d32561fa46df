// The parameters of every built-in kernel. geometry.go explains and fills them.

typedef struct { i64 n, magic, shift; } divisor;
typedef struct { divisor size; i64 stride[OPERANDS]; } axis;

typedef struct {
	i64 n, chunk, rows, height, cols, outputs, pitch;
	i32 rank, kept, lane_bits, team_bits, member_shift, slot_shift;
	divisor chunks, strips, blocks;
	i64 offset[OPERANDS], step[OPERANDS], cross[OPERANDS];
	u64 scalars[SCALAR_WORDS];
	axis axes[AXES];
} geometry;

// Passed directly, the axes are indexed by constants, which keeps them out of an item's own memory.
#if INDIRECT
#define GEOMETRY GLOBAL const geometry *parameters
#define G (*parameters)
#define BOUND(count, most) (count)
#define UNROLL_AXES
#else
#define GEOMETRY const geometry parameters
#define G parameters
#define BOUND(count, most) (most)
#define UNROLL_AXES UNROLL
#endif

#define UNROLL _Pragma("unroll")
#define EACH(k) UNROLL for (int k = 0; k < OPERANDS; k++)
#define LEAST(a, b) ((a) < (b) ? (a) : (b))
#define BITS(field) (GROUP > 1 ? G.field : 0)
#define QUOTIENT(i, d) ((i64)((mul_hi((u64)(i), (u64)(d).magic) + (u64)(i)) >> (d).shift))
#define STEP(k) STEP_##k
#define CROSS(k) CROSS_##k
#define OUTPUT(at) (*(GLOBAL result *)(m0 + (at)))

// LOCATE moves each operand's offset to a flat index into count axes, the fastest of which is first.
#define LOCATE(at, index, first, count, most) { \
	i64 rest = (index); \
	UNROLL_AXES for (int a = 0; a < BOUND(count, most); a++) if (a < (count)) { \
		const i64 above = a + 1 < (count) ? QUOTIENT(rest, G.axes[(first) + a].size) : 0; \
		const i64 here = rest - above * G.axes[(first) + a].size.n; \
		EACH(k) at[k] += here * G.axes[(first) + a].stride[k]; \
		rest = above; \
	} \
}
