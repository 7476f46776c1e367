// A kafkajs consumer that faults can be injected into.

import { isDeepStrictEqual } from 'node:util'
import kafkajs from 'kafkajs'
import RequestQueue from 'kafkajs/src/network/requestQueue/index.js'
import { optionsOf } from './options.mjs'

/** @typedef {import('./wire.mjs').Command} Command */
/** @typedef {import('./wire.mjs').Partition} Partition */

// kafkajs 2.2.4 checks each connection's queue every millisecond, even when it is empty.
// Skipping those checks saves the CPU and changes no request: queuing one starts them again.
const scheduleCheck = RequestQueue.prototype.scheduleCheckPendingRequests
RequestQueue.prototype.scheduleCheckPendingRequests = function () {
  if (this.pending.length > 0) scheduleCheck.call(this)
}

/** The documented eachMessage consumer. The library commits, retries and restarts. */
export class FaultyConsumer {
  /** @type {import('./wire.mjs').State} */
  state = { assigned: [], paused: [], consumed: 0, failures: 0, blocked: false, fatal: '' }

  /** @type {import('kafkajs').Consumer} */
  #consumer
  #handlerMs = 0
  #hang = false
  #closing = false
  /** @type {(Partition & {offset: number}) | undefined} */
  #poison
  /** @type {Partition[]} */
  #toPause = []
  /** @type {Set<() => void>} */
  #waiting = new Set()

  /**
   * Returns before the consumer has joined its group.
   *
   * @param {Command} start
   */
  static async start(start) {
    const self = new FaultyConsumer()
    self.#handlerMs = start.millis
    const { options, unread } = optionsOf(start, {
      topics: start.topics,
      logLevel: kafkajs.logLevel.WARN, // lower levels write to standard output
      eachMessage: self.#handle.bind(self),
    })
    self.#consumer = new kafkajs.Kafka(options).consumer(options)
    self.#listen()
    try {
      await self.#consumer.connect()
      await self.#consumer.subscribe(options)
      const joined = self.#consumer.run(options).catch(error => (self.state.fatal = String(error)))
      if (unread.size > 0) {
        await joined
        throw new Error(`kafkajs has no setting ${[...unread].join(', ')}`)
      }
    } catch (error) {
      await self.close()
      throw error
    }
    return self
  }

  /** @param {Command} command */
  execute({ op, millis, partition, offset }) {
    switch (op) {
      case 'set_handler_time':
        this.#handlerMs = millis
        break
      case 'hang':
        this.#hang = true
        break
      case 'poison':
        this.#poison = { ...partition, offset }
        break
      case 'heal':
        this.#hang = false
        this.#poison = undefined
        break
      case 'pause':
        this.#toPause.push(partition)
        this.#applyPauses()
        break
      case 'resume':
        this.#toPause = this.#toPause.filter(other => !isDeepStrictEqual(other, partition))
        this.#applyPauses()
        break
      default:
        throw new Error(`this client cannot ${op}`)
    }
    this.#waiting.forEach(check => check())
  }

  async close() {
    this.#closing = true
    this.#waiting.forEach(check => check())
    await this.#consumer.disconnect()
  }

  #listen() {
    const { GROUP_JOIN, STOP, CRASH } = this.#consumer.events
    this.#consumer.on(GROUP_JOIN, ({ payload }) => {
      // disconnect() does not stop a consumer that is still joining, or about to restart.
      if (this.#closing) setImmediate(() => this.close())
      this.state.assigned = Object.entries(payload.memberAssignment).flatMap(([topic, partitions]) =>
        partitions.map(partition => ({ topic, partition })),
      )
      this.#applyPauses()
    })
    this.#consumer.on(STOP, () => Object.assign(this.state, { assigned: [], paused: [] }))
    this.#consumer.on(CRASH, ({ payload }) => {
      if (!payload.restart) this.state.fatal = String(payload.error)
    })
  }

  #applyPauses() {
    this.state.paused = this.state.assigned.filter(held => this.#toPause.some(asked => isDeepStrictEqual(asked, held)))
    for (const held of this.state.assigned) {
      const partitions = [{ topic: held.topic, partitions: [held.partition] }]
      if (this.state.paused.includes(held)) this.#consumer.pause(partitions)
      else this.#consumer.resume(partitions)
    }
  }

  /** @param {import('kafkajs').EachMessagePayload} payload */
  async #handle({ topic, partition, message }) {
    this.state.blocked = this.#hang
    await this.#waitFor(() => !this.#hang)
    this.state.blocked = false
    if (isDeepStrictEqual(this.#poison, { topic, partition, offset: Number(message.offset) })) {
      this.state.failures++
      throw new Error('poison record')
    }
    await this.#waitFor(() => this.#handlerMs === 0, this.#handlerMs)
    this.state.consumed++
  }

  /**
   * Waits until a command meets the condition, the consumer closes, or the time has passed.
   *
   * @param {() => boolean} condition
   * @param {number} [timeoutMs]
   * @returns {Promise<void>}
   */
  #waitFor(condition, timeoutMs) {
    return new Promise(resolve => {
      const finish = () => {
        clearTimeout(timer)
        this.#waiting.delete(check)
        resolve()
      }
      const check = () => {
        if (condition() || this.#closing) finish()
      }
      const timer = timeoutMs ? setTimeout(finish, timeoutMs) : undefined
      this.#waiting.add(check)
      check()
    })
  }
}
