import { Component, type ReactNode } from 'react';
import { Failure } from './loading.tsx';

/** A page that cannot be drawn says so, and leaves the rest of the console working. */
export class Boundary extends Component<{ children: ReactNode }, { error: Error | null }> {
  override state: { error: Error | null } = { error: null };

  static getDerivedStateFromError = (error: Error) => ({ error });

  override render() {
    return this.state.error ? <Failure error={this.state.error} /> : this.props.children;
  }
}
