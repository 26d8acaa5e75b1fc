// Package providertest is the one suite that every built-in model provider passes, against a
// mock of its vendor. It holds only tests.
package providertest
