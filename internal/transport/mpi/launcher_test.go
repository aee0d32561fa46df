package mpi

import (
	"strings"
	"testing"
)

func TestReadLaunch(t *testing.T) {
	const step = "SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=3 "
	for env, want := range map[string]launch{
		"":                      {},
		"PMI_RANK=x PMI_SIZE=2": {},
		"PMI_RANK=1 PMI_SIZE=2": {hydra, 1, 2},
		"PMI_ID=1 PMI_PORT=a:1": {hydra, 1, 0},
		"PMIX_RANK=5":           {pmix, 5, 0},
		"OMPI_COMM_WORLD_RANK=1 OMPI_COMM_WORLD_SIZE=3 PMIX_RANK=1": {openMPI, 1, 3},

		step:                           {slurm, 3, 4},
		step + "PMIX_RANK=3":           {slurm, 3, 4},
		step + "PMI_RANK=3 PMI_SIZE=4": {slurm, 3, 4},
		step + "PMI_RANK=7 PMI_SIZE=8 MPI_LOCALRANKID=1":                 {hydra, 7, 8},
		step + "OMPI_COMM_WORLD_RANK=7 OMPI_COMM_WORLD_SIZE=8":           {openMPI, 7, 8},
		"SLURM_JOB_ID=9 SLURM_NTASKS=4 SLURM_PROCID=0":                   {}, // a batch script
		"SLURM_STEP_ID=4294967290 SLURM_STEP_NUM_TASKS=4 SLURM_PROCID=0": {}, // salloc's shell
		"SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=1 SLURM_PROCID=0":          {},
	} {
		variables := map[string]string{}
		for setting := range strings.FieldsSeq(env) {
			name, value, _ := strings.Cut(setting, "=")
			variables[name] = value
		}
		if got := readLaunch(func(name string) string { return variables[name] }); got != want {
			t.Errorf("%s: got %+v, want %+v", env, got, want)
		}
	}
}
