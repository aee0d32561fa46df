// Package dtype names the fourteen element types of an array, and works out
// which type results when two of them meet.
//
// The rules are NumPy 2's. Two dtypes promote to the smallest one that holds
// the values of both ([Promote]). A plain Go number is weak, as a Python number
// is: it takes the array's dtype if that is of the same [Kind] or a wider one
// ([PromoteWeak]), so that adding 1.5 to a float32 array gives float32.
package dtype
