package mpi

import (
	"os"
	"strconv"
)

// A family is a kind of launcher, which suits only some libraries.
type family int

const (
	noLauncher family = iota
	hydra             // MPICH's, and that of the libraries derived from it
	openMPI
	slurm
	pmix // any other that speaks PMIx
)

func (f family) String() string {
	return [...]string{"no launcher", "MPICH's launcher", "Open MPI's launcher", "Slurm's srun", "a PMIx launcher"}[f]
}

// A launch is what the launcher says of this process.
type launch struct {
	family     family
	rank, size int // size is 0 if it does not say
}

// Launched reports whether an MPI launcher started this process, and as which
// rank of how many. The size is 0 if the launcher does not say. Launched reads
// the environment and loads nothing.
func Launched() (rank, size int, ok bool) {
	l := readLaunch(os.Getenv)
	return l.rank, l.size, l.family != noLauncher
}

// FirstOnHost reports whether no launcher has started another process before this one on this host, as far as it tells.
func FirstOnHost() bool {
	rank, _, launched := Launched()
	for _, name := range []string{"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"} {
		if local := os.Getenv(name); launched && local != "" {
			return local == "0"
		}
	}
	return rank == 0
}

// RankVariables are those without which [Launched] sees no launcher.
var RankVariables = []string{"OMPI_COMM_WORLD_RANK", "PMI_RANK", "PMI_ID", "PMIX_RANK", "SLURM_PROCID"}

// firstSpecialStep is where Slurm's numbers for batch scripts and interactive shells begin.
const firstSpecialStep = 0xfffffff0

func readLaunch(getenv func(string) string) launch {
	number := func(name string) int {
		n, err := strconv.Atoi(getenv(name))
		if err != nil {
			return -1
		}
		return n
	}
	tasks := 0
	if step := number("SLURM_STEP_ID"); step >= 0 && step < firstSpecialStep {
		tasks = max(number("SLURM_STEP_NUM_TASKS"), 0)
	}
	// Under Slurm, mpiexec starts its daemons with srun, so its own variables come first.
	switch {
	case number("OMPI_COMM_WORLD_RANK") >= 0:
		return launch{openMPI, number("OMPI_COMM_WORLD_RANK"), max(number("OMPI_COMM_WORLD_SIZE"), 0)}
	case number("PMI_RANK") >= 0:
		l := launch{hydra, number("PMI_RANK"), max(number("PMI_SIZE"), 0)}
		if tasks > 0 && getenv("MPI_LOCALRANKID") == "" {
			l.family = slurm
		}
		return l
	case number("PMI_ID") >= 0 && getenv("PMI_PORT") != "":
		return launch{hydra, number("PMI_ID"), 0}
	case number("PMIX_RANK") >= 0 && tasks == 0:
		return launch{pmix, number("PMIX_RANK"), 0}
	case tasks > 1 && number("SLURM_PROCID") >= 0: // a lone task, such as srun's shell, needs no MPI
		return launch{slurm, number("SLURM_PROCID"), tasks}
	}
	return launch{}
}

// remedy says how to get the library that suits the launcher.
func (f family) remedy() string {
	switch f {
	case hydra:
		return "set STREWN_MPI_LIBRARY to the launcher's libmpich.so.12 or libmpi.so.12, or install it (Debian: mpich)"
	case openMPI:
		return "set STREWN_MPI_LIBRARY to the launcher's libmpi.so.40, or install it (Debian: openmpi-bin)"
	case slurm:
		return "set STREWN_MPI_LIBRARY to the cluster's MPI library, and give srun the --mpi that it needs (pmix or pmi2)"
	}
	return "set STREWN_MPI_LIBRARY to the MPI library, or install one (Debian: mpich or openmpi-bin)"
}
